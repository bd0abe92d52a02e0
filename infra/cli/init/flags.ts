import { UsageError } from '../../../functions/common/usage-error.ts';
import { RATE_LIMIT_PAGE, readModel } from '../../../functions/config/values.ts';
import { listed } from '../../../functions/slack/text.ts';
import { GOOGLE_URL } from '../../../functions/targets/fleet.ts';
import { localZone, remark } from '../../local/terminal.ts';
import { keyFor } from '../setup.ts';
import { type Draft, type InitOptions, keyNamesOf, type Limits } from './draft.ts';
import { listModels } from './models.ts';

function limitsFor(flag: string, options: InitOptions): [string, Limits] {
  const [model = '', rpd = options.rpd] = flag.split('=').map((part) => part.trim());
  if (!rpd)
    throw new UsageError(
      `${model} needs its limit of requests a day. Give it as --model ${model}=10000, or with --rpd. Google shows your limits at ${RATE_LIMIT_PAGE}`,
    );
  return [readModel(model) ?? model, { rpd, rpm: options.rpm, tpm: options.tpm }];
}

export async function fromFlags(options: InitOptions): Promise<Draft> {
  const { baseUrl, channel, project: names = ['default'] } = options;
  const models = (): Record<string, Limits> =>
    Object.fromEntries((options.model ?? []).map((flag) => limitsFor(flag, options)));
  const wanted = Object.keys(models());
  for (const name of names) {
    const key = await keyFor({ keyNames: keyNamesOf(name, names) });
    const visible = key ? await listModels(baseUrl ?? GOOGLE_URL, key) : [];
    const unseen = wanted.filter((model) => !visible.includes(model));
    if (visible.length === 0 || (wanted.length > 0 && unseen.length === 0)) continue;
    remark(
      `The key of ${name} ${unseen.length > 0 ? `does not see ${listed(unseen)}. It ` : ''}sees ${listed(visible, 100)}.`,
    );
  }
  if (wanted.length === 0)
    throw new UsageError(
      'init cannot ask questions, since its input is not a terminal. Name the models with flags, as in: quota-canary init --project checkout --model gemini-3.8-flash=10000',
    );
  const projects = Object.fromEntries(names.map((name) => [name, { baseUrl, models: models() }]));
  return { slack: channel ? { channel } : undefined, timezone: options.timezone ?? localZone(), projects };
}
