import * as z from 'zod';
import { sum } from '../../functions/common/numbers.ts';
import { UsageError } from '../../functions/common/usage-error.ts';
import { parseYaml } from '../../functions/config/document.ts';
import { checkConfig, refuse } from '../../functions/config/parse.ts';
import { mapping } from '../../functions/config/schema.ts';
import { flag, label, model, oneOf, typed } from '../../functions/config/values.ts';
import { CAUSES } from '../../functions/detection/causes.ts';
import { dailyBudget } from '../../functions/probing/budget.ts';
import { hits } from './fault-injector.ts';
import type { Setting } from './world.ts';

export interface Scenario extends Setting {
  hours: number;
}

const MOST_HOURS = 24 * 100;
const MOST_FAULTS = 10_000;
/** A few minutes' work, and under a gigabyte. */
const MOST_REQUESTS = 1_000_000;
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

const schema = mapping({
  start: time,
  hours: between(0, MOST_HOURS),
  seed: between(0, Number.MAX_SAFE_INTEGER).optional(),
  noise: mapping({ overloaded: between(0, 1).optional(), rpm: between(0, 1).optional() }).optional(),
  config: z.unknown().optional(),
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
  const { start, hours, seed = 1, noise, faults = [] } = data;
  const stray = faults.findIndex((one) => !config.targets.some((target) => hits(one, target)));
  const path = ['faults', stray];
  if (stray >= 0)
    refuse(file, [
      { line: yaml.lineOf(path), path, message: 'names a project or model that the config does not have' },
    ]);
  const requests =
    (sum(config.targets.map((target) => Math.max(METADATA_CHECKS_A_DAY, dailyBudget(target)))) * hours) / 24;
  if (requests > MOST_REQUESTS)
    throw new UsageError(`${file} would take over a million requests to play. Use fewer hours or targets.`);
  return { config, start, hours, seed, faults, noise: { overloaded: noise?.overloaded ?? 0, rpm: noise?.rpm ?? 0 } };
}
