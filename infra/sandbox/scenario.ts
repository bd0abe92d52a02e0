import * as z from 'zod';
import { mean, sum } from '../../functions/common/numbers.ts';
import { HOUR, MINUTE, overlapMs } from '../../functions/common/time.ts';
import { UsageError } from '../../functions/common/usage-error.ts';
import { parseYaml } from '../../functions/config/document.ts';
import { checkConfig, refuse } from '../../functions/config/parse.ts';
import { mapping } from '../../functions/config/schema.ts';
import { dailyLimit, flag, label, model, oneOf, rateLimit, typed } from '../../functions/config/values.ts';
import { CAUSES } from '../../functions/detection/causes.ts';
import { dailyBudget } from '../../functions/probing/budget.ts';
import { hits } from './fault-injector.ts';
import { HISTORY_MS } from './quota-meter.ts';
import type { Setting } from './world.ts';

export interface Scenario extends Setting {
  hours: number;
}

const MOST_HOURS = 24 * 100;
const MOST_FAULTS = 10_000;
/** A few minutes' work, and under a gigabyte. */
const MOST_REQUESTS = 1_000_000;
const MOST_A_MINUTE = 1_000_000;
const MOST_TRAFFIC = 50_000_000;
const METADATA_CHECKS_A_DAY = 100;

function between(least: number, most: number): z.ZodType<number> {
  return typed(`a number from ${least} to ${most}`, (text) =>
    text !== '' && Number(text) >= least && Number(text) <= most ? Number(text) : undefined,
  );
}

const time = typed('a time with its zone, such as 2027-03-08T09:30:00Z', (text) => {
  const at = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|[+-]\d\d:?\d\d)$/i.test(text)
    ? Date.parse(text.replace(/ (?=[Z+-])/i, ''))
    : Number.NaN;
  return at > 0 ? at : undefined;
});

const fault = mapping({
  cause: oneOf(...CAUSES),
  from: time,
  until: time,
  project: label.optional(),
  model: model.optional(),
  location: label.optional(),
  share: between(0, 1).optional(),
  fullAt: between(0, 60).optional(),
  everyMinutes: between(0.1, MOST_HOURS * 60).optional(),
  forMinutes: between(0, MOST_HOURS * 60).optional(),
  bare: flag.optional(),
  hintAt: time.optional(),
})
  .refine(({ from, until }) => from < until, { error: 'must be after "from"', path: ['until'] })
  .refine(({ everyMinutes, forMinutes }) => (everyMinutes === undefined) === (forMinutes === undefined), {
    error: 'must have both everyMinutes and forMinutes, or neither',
  })
  .refine(({ everyMinutes = 0, forMinutes = 0 }) => !everyMinutes || forMinutes <= everyMinutes, {
    error: 'cannot be more than everyMinutes',
    path: ['forMinutes'],
  });

const rate = between(0, MOST_A_MINUTE);
const flow = mapping({
  project: label,
  model,
  from: time,
  until: time,
  perMinute: z.preprocess((value) => [value].flat(), z.array(rate).min(1, { error: 'must hold a number' })),
  stepMinutes: between(1, MOST_HOURS * 60)
    .refine(Number.isInteger, { error: 'must be a whole number' })
    .optional(),
  inputTokens: between(0, 1e8).optional(),
  location: label.optional(),
  key: label.optional(),
  reported: flag.optional(),
}).refine(({ from, until }) => from < until, { error: 'must be after "from"', path: ['until'] });

const trueLimits = mapping({ rpd: dailyLimit.optional(), rpm: rateLimit.optional(), tpm: rateLimit.optional() });

const schema = mapping({
  start: time,
  hours: between(0, MOST_HOURS),
  seed: between(0, Number.MAX_SAFE_INTEGER).optional(),
  noise: mapping({ overloaded: between(0, 1).optional(), rpm: between(0, 1).optional() }).optional(),
  config: z.unknown().optional(),
  traffic: z.array(flow, { error: 'must be a list' }).max(MOST_FAULTS, { error: 'may hold at most 10,000' }).optional(),
  limits: z.record(z.string(), trueLimits, { error: 'must give limits by project/model' }).optional(),
  google: mapping({ countsRefusals: flag.optional(), writesExceeded: flag.optional() }).optional(),
  faults: z.array(fault, { error: 'must be a list' }).max(MOST_FAULTS, { error: 'may hold at most 10,000' }).optional(),
});

export function parseScenario(text: string, file: string): Scenario {
  const yaml = parseYaml(text);
  if (yaml.problems.length > 0) refuse(file, yaml.problems);
  const { data, error } = schema.safeParse(yaml.data);
  if (!data)
    return refuse(
      file,
      error.issues.map(({ path, message }) => ({ line: yaml.lineOf(path), path, message })),
    );
  const config = checkConfig(yaml, file, ['config']);
  const { start, hours, seed = 1, noise, faults = [], limits = {}, google: quirks } = data;
  const traffic = (data.traffic ?? []).map((one) => ({
    stepMinutes: 1,
    inputTokens: 0,
    key: 'default',
    reported: false,
    ...one,
  }));
  const ids = new Set(config.targets.map(({ id }) => id));
  const strays = [
    ...faults.flatMap((one, index) => (config.targets.some((target) => hits(one, target)) ? [] : [['faults', index]])),
    ...traffic.flatMap((one, index) =>
      config.targets.some((target) => hits(one, target)) ? [] : [['traffic', index]],
    ),
    ...Object.keys(limits).flatMap((id) => (ids.has(id) ? [] : [['limits', id]])),
  ];
  const message = 'names a project or model that the config does not have';
  if (strays.length > 0)
    refuse(
      file,
      strays.slice(0, 10).map((path) => ({ line: yaml.lineOf(path), path, message })),
    );
  const budgets = config.targets.map((target) =>
    dailyBudget({ ...target, ...(target.cloudProject && limits[target.id]) }),
  );
  if ((sum(budgets.map((budget) => Math.max(METADATA_CHECKS_A_DAY, budget))) * hours) / 24 > MOST_REQUESTS)
    throw new UsageError(`${file} would take over a million requests to play. Use fewer hours or targets.`);
  const played = { from: start - HISTORY_MS, until: start + hours * HOUR };
  if (sum(traffic.map((one) => (mean(one.perMinute) * overlapMs(one, played)) / MINUTE)) > MOST_TRAFFIC)
    throw new UsageError(`The traffic of ${file} has over 50 million requests. Use fewer hours or a lower perMinute.`);
  return {
    config,
    start,
    hours,
    seed,
    faults,
    traffic,
    limits,
    quirks,
    noise: { overloaded: noise?.overloaded ?? 0, rpm: noise?.rpm ?? 0 },
  };
}
