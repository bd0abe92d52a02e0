import { sum } from '../common/numbers.ts';
import { DAY } from '../common/time.ts';
import { dailyBudget } from '../probing/budget.ts';
import { routineIntervalMs } from '../probing/routine.ts';
import { METADATA_CHECK_MS } from '../probing/schedule.ts';
import type { Target } from '../targets/fleet.ts';

/** What AWS bills for. */
export interface Usage {
  invocations: number;
  gigabyteSeconds: number;
  readUnits: number;
  writeUnits: number;
  queueRequests: number;
  logBytes: number;
  storedBytes: number;
}

export const MEMORY_MB = { tick: 256, probe: 192, work: 512, http: 512 };
export const MONTH_DAYS = 30;
const PROBE_SECONDS = 1.5;
const METADATA_CHECK_SECONDS = 0.3;
/** Assumed for a job's own calls to DynamoDB and SQS, on a small Lambda's share of a core. */
export const JOB_SECONDS = 0.2;
const MINUTES_A_DAY = 1440;

/** us-east-1 on demand, in US dollars, with no free allowance. */
const PRICES = {
  invocation: 0.2e-6,
  gigabyteSecond: 0.0000133334,
  readUnit: 0.125e-6,
  writeUnit: 0.625e-6,
  queueRequest: 0.4e-6,
  // Ingestion and a month's storage.
  logGigabyte: 0.53,
  // Storage and point-in-time recovery.
  tableGigabyte: 0.45,
  metric: 0.3,
  alarm: 0.1,
};

const NONE: Usage = {
  invocations: 0,
  gigabyteSeconds: 0,
  readUnits: 0,
  writeUnits: 0,
  queueRequests: 0,
  logBytes: 0,
  storedBytes: 0,
};

function gigabyteSeconds(lambda: keyof typeof MEMORY_MB, seconds: number): number {
  return (MEMORY_MB[lambda] / 1024) * seconds;
}

/** Operations for each thing that the monitor does. A test holds them to what the jobs are counted to do. */
export const PER = {
  // Two writes of the target, two of its index entry and one record; a tenth of a send batch, a receive and a delete.
  probe: {
    ...NONE,
    invocations: 1,
    gigabyteSeconds: gigabyteSeconds('probe', PROBE_SECONDS + JOB_SECONDS),
    readUnits: 1,
    writeUnits: 5,
    queueRequests: 2.1,
    storedBytes: 620,
  },
  metadataCheck: {
    ...NONE,
    invocations: 1,
    gigabyteSeconds: gigabyteSeconds('probe', METADATA_CHECK_SECONDS + JOB_SECONDS),
    readUnits: 1,
    writeUnits: 4,
    queueRequests: 2.1,
  },
  tick: {
    ...NONE,
    invocations: 1,
    gigabyteSeconds: gigabyteSeconds('tick', 2 * JOB_SECONDS),
    readUnits: 1.5,
    writeUnits: 1,
    queueRequests: 0.5,
    logBytes: 300,
  },
  // Lambda's five pollers on each of the two queues ask three times a minute, even when there is nothing.
  idleMinute: { ...NONE, queueRequests: 30 },
} satisfies Record<string, Usage>;

export function times(counts: [Usage, number][]): Usage {
  const total = (key: keyof Usage): [string, number] => [key, sum(counts.map(([usage, count]) => usage[key] * count))];
  return Object.fromEntries((Object.keys(NONE) as (keyof Usage)[]).map(total)) as unknown as Usage;
}

export function dollarsFor(usage: Usage): Record<'Lambda' | 'DynamoDB' | 'SQS' | 'Logs', number> {
  return {
    Lambda: usage.invocations * PRICES.invocation + usage.gigabyteSeconds * PRICES.gigabyteSecond,
    DynamoDB:
      usage.readUnits * PRICES.readUnit +
      usage.writeUnits * PRICES.writeUnit +
      (usage.storedBytes / 1e9) * PRICES.tableGigabyte,
    SQS: usage.queueRequests * PRICES.queueRequest,
    Logs: (usage.logBytes / 1e9) * PRICES.logGigabyte,
  };
}

function metadataChecksADay(target: Target): number {
  if (!target.probe) return DAY / METADATA_CHECK_MS;
  return dailyBudget(target) * Math.floor((routineIntervalMs(target) - 1) / METADATA_CHECK_MS);
}

/** A quiet month in which every budget is spent. */
export function monthlyUsage(targets: Target[]): Usage {
  return times([
    [PER.probe, MONTH_DAYS * sum(targets.map(dailyBudget))],
    [PER.metadataCheck, MONTH_DAYS * sum(targets.map(metadataChecksADay))],
    [PER.tick, MONTH_DAYS * MINUTES_A_DAY],
    [PER.idleMinute, MONTH_DAYS * MINUTES_A_DAY],
  ]);
}

export function monthlyAwsCost(usage: Usage): Record<string, number> {
  return { ...dollarsFor(usage), 'Metric and alarms': PRICES.metric + 3 * PRICES.alarm };
}

/** Dollars for a million tokens in and out on the paid tier, in January 2027. The last is for models not listed. */
const TOKEN_PRICES: [RegExp, number, number][] = [
  [/embed/, 0.2, 0],
  [/flash-lite/, 0.3, 2.5],
  [/flash|hydrogen/, 1.5, 7.5],
  [/pro/, 2, 12],
  [/neon/, 3, 15],
  [/./, 4, 20],
];

/** Two tokens in and one out for each probe. Image and speech probes cost far more, and are not priced. */
export function monthlyGeminiCost(targets: Target[]): number {
  const perProbe = ({ model }: Target): number => {
    const [, input = 0, output = 0] = TOKEN_PRICES.find(([pattern]) => pattern.test(model)) ?? [];
    return (2 * input + output) / 1e6;
  };
  return sum(targets.map((target) => MONTH_DAYS * dailyBudget(target) * perProbe(target)));
}
