import pLimit from 'p-limit';
import { type Checked, checkedBlocks, metadataOnlyNote } from '../../functions/commands/messages/check.ts';
import { ambiguous } from '../../functions/commands/messages/help.ts';
import { unique } from '../../functions/common/lists.ts';
import { iso } from '../../functions/common/time.ts';
import { UsageError } from '../../functions/common/usage-error.ts';
import { counted } from '../../functions/common/words.ts';
import { parseConfig } from '../../functions/config/parse.ts';
import { MODEL_ID, readModel } from '../../functions/config/values.ts';
import { callsForPerson } from '../../functions/detection/diagnosis.ts';
import { hasRamp, planRamp } from '../../functions/incidents/ramp.ts';
import { sendTo } from '../../functions/probing/send.io.ts';
import { providerOf } from '../../functions/providers/provider.ts';
import { section } from '../../functions/slack/blocks.ts';
import type { Target } from '../../functions/targets/fleet.ts';
import { isOneThing, matchTargets } from '../../functions/targets/names.ts';
import { findConfig, loadConfig } from '../local/config-file.ts';
import { loadEnvironment } from '../local/environment.ts';
import { localZone, print, printJson, remark, render } from '../local/terminal.ts';
import { EXIT } from './exit.ts';
import { named, usageError } from './names.ts';
import { credentialFor, mayAuthorise, missingKey, network, type Options } from './setup.ts';

type Result = Checked & { target: Target; latencyMs: number | null };

const PARALLEL_PROBES = 20;

function withoutConfig(names: string[], baseUrl: string | undefined): Target[] {
  if (names.length === 0) throw new UsageError('With no config, name a model: quota-canary check gemini-3.8-flash');
  const models = names.map((name) => {
    const model = readModel(name);
    if (!model) throw new UsageError(`With no config, each name must be ${MODEL_ID}.`);
    return [model, { rpd: 'unknown' }];
  });
  const project = { apiKeyEnv: 'GEMINI_API_KEY', baseUrl, models: Object.fromEntries(models) };
  return parseConfig(JSON.stringify({ projects: { default: project } }), '--base-url').targets;
}

function chosen(all: Target[], names: string[]): Target[] {
  // "check checkout flash" is one target, as in Slack, and not a whole project and a whole model.
  const together = names.join(' ');
  const queries = matchTargets(all, together).length > 0 ? [together] : names;
  return unique(
    queries.flatMap((name) => {
      const matches = named(all, name);
      if (!isOneThing(matches, name)) throw usageError(ambiguous(name, matches));
      return matches;
    }),
  );
}

async function checkOne(target: Target, credential: Awaited<ReturnType<typeof credentialFor>>): Promise<Result> {
  const at = network.now();
  if ('unsent' in credential) return { ...credential.unsent, target, at, status: null, latencyMs: null };
  const { verdict, status, latencyMs } = await sendTo(
    network,
    target,
    target.probe ? 'probe' : 'metadataCheck',
    credential,
  );
  return { ...verdict, target, at, status, latencyMs };
}

function isMetadataOnly({ target, cause }: Result): boolean {
  return !target.probe && cause === 'ok';
}

function toJson(result: Result): object {
  const { target, basis, status, limit, retryAfterSeconds, latencyMs, message } = result;
  const cause = isMetadataOnly(result) ? null : result.cause;
  const ramp =
    cause &&
    cause !== 'ok' &&
    hasRamp(cause) &&
    !callsForPerson({ cause, reply: result }) &&
    planRamp(target, { cause, basis, reply: result }, 0);
  const recoveryAt = iso(providerOf(target).expectedRecovery(result));
  return {
    project: target.project,
    model: target.model,
    location: target.location,
    cause,
    recoveryAt,
    basis,
    status,
    limit,
    retryAfterSeconds,
    latencyMs,
    message: message || null,
    ramp: ramp && !ramp.isFlat ? ramp.rates : null,
  };
}

function toText(result: Result): string {
  const zone = localZone();
  const blocks = isMetadataOnly(result)
    ? section(`⚪ ${metadataOnlyNote(result.target)}`)
    : checkedBlocks(result.target, result, zone);
  return render({ text: '', blocks }, zone) + (result.cause === 'ok' ? '' : '\n');
}

export async function check(names: string[], options: Options & { baseUrl?: string }): Promise<void> {
  loadEnvironment(options);
  const file = findConfig(options.config);
  if (file && options.baseUrl)
    throw new UsageError(`--base-url is for use with no config. Set baseUrl in ${file} instead.`);
  const targets = file ? chosen(loadConfig(file).targets, names) : withoutConfig(names, options.baseUrl);
  const credentials = await Promise.all(targets.map(credentialFor));
  const authorised = await Promise.all(targets.map(mayAuthorise));
  if (!authorised.includes(true)) throw new UsageError(unique(targets.map(missingKey)).slice(0, 10).join('\n'));
  const spent = targets.filter(({ probe }, index) => probe && 'key' in (credentials[index] ?? {})).length;
  remark(
    `This spends ${counted(spent, 'request')} of quota${spent > 1 ? ', one for each target' : ''}, outside the monitor’s probe budget.`,
  );
  const results = await pLimit(PARALLEL_PROBES).map(targets, (target, index) =>
    checkOne(target, credentials[index] as (typeof credentials)[number]),
  );
  if (results.some(({ cause }) => cause !== 'ok')) process.exitCode = EXIT.failing;
  if (options.json) printJson(results.map(toJson));
  else print(results.map(toText).join('\n').trimEnd());
}
