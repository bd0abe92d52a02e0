import { existsSync } from 'node:fs';
import { ambiguous } from '../../functions/commands/messages/help.ts';
import { usageMessage } from '../../functions/commands/messages/usage.ts';
import { unique } from '../../functions/common/lists.ts';
import { problemText } from '../../functions/notifications/messages/google.ts';
import type { Fleet, Target } from '../../functions/targets/fleet.ts';
import { resolveTarget } from '../../functions/targets/limits.ts';
import { withCount } from '../../functions/targets/names.ts';
import { usageJson } from '../../functions/targets/status-json.ts';
import { topUsers } from '../../functions/usage/counts.ts';
import { fitOf, type Quota } from '../../functions/usage/quota.ts';
import { byRisk } from '../../functions/usage/usage.ts';
import { localZone, print, printJson, remark, render } from '../local/terminal.ts';
import { askGoogle } from './ask-google.ts';
import { named, usageError } from './names.ts';
import { loadFleet, network } from './setup.ts';
import type { SourceOptions } from './source.ts';

const MOST_USERS = 10;

function toJson(quota: Quota, wanted: number | undefined): object {
  const { target, usage, keyUse, problem } = quota;
  const users = (counts: Record<string, number> | undefined): object[] =>
    topUsers([counts ?? {}], MOST_USERS).map(([name, requests]) => ({ name, requests }));
  return {
    project: target.project,
    model: target.model,
    location: target.location,
    ...usageJson(target, usage),
    rpm: target.rpm,
    tpm: target.tpm,
    tier: target.tier,
    peakRpm: usage?.today.peakRpm ?? null,
    peakTpm: usage?.today.peakTpm ?? null,
    services: users(usage?.today.services),
    keys: users(usage ? keyUse?.days[usage.day.from] : undefined),
    problem: problem?.detail ?? null,
    ...(wanted !== undefined && { fits: fitOf(quota, wanted).answer }),
  };
}

/** What a monitor has stored, if there is one to read. */
async function readStored(
  fleet: Fleet,
  targets: Target[],
  options: SourceOptions,
): Promise<(Quota & { servedAs?: string })[]> {
  if (!options.deployed && !options.table && !existsSync(options.data)) return [];
  const [{ reading }, { readTargets }, { readQuotas }] = await Promise.all([
    import('./source.ts'),
    import('../../functions/targets/row.io.ts'),
    import('../../functions/usage/usage.io.ts'),
  ]);
  return reading(fleet, options, async (reader) => {
    const watched = await readTargets(reader, targets);
    const quotas = await readQuotas(reader, watched);
    return quotas.map((quota, index) => ({ ...quota, servedAs: watched[index]?.state.servedAs }));
  });
}

function best(target: Target, asked: Quota | undefined, stored: Quota | undefined): Quota {
  if (asked?.usage)
    return {
      ...asked,
      isRefused: stored?.isRefused ?? false,
      usage: { ...asked.usage, today: { ...asked.usage.today, services: stored?.usage?.today.services } },
    };
  if (stored?.usage)
    return {
      ...stored,
      problem: stored.usage.source === 'google' && stored.usage.forecast ? null : (asked?.problem ?? stored.problem),
    };
  return (
    asked ??
    stored ?? {
      target: resolveTarget(target, { stated: {} }, 0),
      usage: null,
      keyUse: null,
      problem: null,
      isRefused: false,
    }
  );
}

export async function usage(query: string, options: SourceOptions): Promise<void> {
  const fleet = loadFleet(options);
  const { name, count: wanted } = withCount(fleet.targets, query);
  const targets = named(fleet.targets, name);
  if (wanted && targets.length > 1) throw usageError(ambiguous(name, targets));
  const stored = new Map((await readStored(fleet, targets, options)).map((quota) => [quota.target.id, quota]));
  const servedAs = new Map([...stored].map(([id, quota]) => [id, quota.servedAs]));
  const answers = await askGoogle(targets, { zone: fleet.config.timezone, servedAs, withKeys: true });
  const asked = new Map(answers.flatMap(({ quotas }) => quotas).map((quota) => [quota.target.id, quota]));
  const quotas = targets.map((target) => best(target, asked.get(target.id), stored.get(target.id)));
  const problems = answers.flatMap(({ cloud, problem, limitsProblem, quotas: own }) => {
    const notable = problem ?? (own.some(({ target }) => target.rpd === 'unknown') ? limitsProblem : null);
    return notable ? problemText(notable, cloud.project) : [];
  });
  for (const problem of unique(problems).slice(0, 10)) remark(problem);
  const zone = localZone();
  if (options.json) printJson(quotas.toSorted(byRisk).map((quota) => toJson(quota, wanted)));
  else print(render(usageMessage({ quotas, wanted, zone, now: network.now(), mostLines: quotas.length }), zone));
}
