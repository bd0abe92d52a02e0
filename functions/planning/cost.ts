import { chunks, groupBy } from '../common/lists.ts';
import { sum } from '../common/numbers.ts';
import { DAY } from '../common/time.ts';
import { READ_EVERY_MS, SURVEY_MS } from '../google/project.ts';
import { PROBES_IN_A_BATCH } from '../probing/batches.ts';
import { dailyBudget } from '../probing/budget.ts';
import { routineIntervalMs } from '../probing/routine.ts';
import { METADATA_CHECK_MS } from '../probing/schedule.ts';
import type { Target } from '../targets/fleet.ts';

/** What AWS bills for. */
export interface Billed {
  invocations: number;
  gigabyteSeconds: number;
  readUnits: number;
  writeUnits: number;
  queueRequests: number;
  logBytes: number;
  storedBytes: number;
}

export const MEMORY_MB = { tick: 256, probe: 256, work: 512, http: 512 };
export const MONTH_DAYS = 30;
/** A reply takes the shortest time, and on average the rest of 1.5 s more, exponentially spread. */
const REPLY_SECONDS = { shortest: 0.3, spread: 1.2 };
const METADATA_CHECK_SECONDS = 0.3;
/** Assumed for a read's two or three rounds of calls to Google Cloud. */
export const GOOGLE_READ_SECONDS = 1;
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
  googleSeries: 0.5e-6,
  metric: 0.3,
  alarm: 0.1,
};

const NONE: Billed = {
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
  // Two writes of the target, two of its index entry and one record.
  probe: { ...NONE, readUnits: 1, writeUnits: 5, storedBytes: 650 },
  // A message of probes: its receive and its delete, and the Lambda that sends them.
  batch: { ...NONE, invocations: 1, gigabyteSeconds: gigabyteSeconds('probe', JOB_SECONDS), queueRequests: 2.3 },
  waitingSecond: { ...NONE, gigabyteSeconds: gigabyteSeconds('probe', 1) },
  metadataCheck: { ...NONE, readUnits: 1, writeUnits: 4 },
  tick: {
    ...NONE,
    invocations: 1,
    gigabyteSeconds: gigabyteSeconds('tick', 2 * JOB_SECONDS),
    readUnits: 1.5,
    writeUnits: 1,
    queueRequests: 0.5,
    logBytes: 300,
  },
  // One read of a project from Google: its row and that row's index entry.
  projectRead: { ...NONE, readUnits: 1, writeUnits: 3 },
  // For each of its targets: the target's row, and its counts.
  targetRead: { ...NONE, readUnits: 2.1, writeUnits: 1.15 },
  // Lambda's five pollers on each of the two queues ask three times a minute, even when there is nothing.
  idleMinute: { ...NONE, queueRequests: 30 },
} satisfies Record<string, Billed>;

export function times(counts: [Billed, number][]): Billed {
  const total = (key: keyof Billed): [string, number] => [
    key,
    sum(counts.map(([billed, count]) => billed[key] * count)),
  ];
  return Object.fromEntries((Object.keys(NONE) as (keyof Billed)[]).map(total)) as unknown as Billed;
}

export function dollarsFor(billed: Billed): Record<'Lambda' | 'DynamoDB' | 'SQS' | 'Logs', number> {
  return {
    Lambda: billed.invocations * PRICES.invocation + billed.gigabyteSeconds * PRICES.gigabyteSecond,
    DynamoDB:
      billed.readUnits * PRICES.readUnit +
      billed.writeUnits * PRICES.writeUnit +
      (billed.storedBytes / 1e9) * PRICES.tableGigabyte,
    SQS: billed.queueRequests * PRICES.queueRequest,
    Logs: (billed.logBytes / 1e9) * PRICES.logGigabyte,
  };
}

function metadataChecksADay(target: Target): number {
  if (!target.probe) return DAY / METADATA_CHECK_MS;
  return dailyBudget(target) * Math.floor((routineIntervalMs(target) - 1) / METADATA_CHECK_MS);
}

/** The batches that a day's probes make, and how long each waits for the slowest of its replies. */
function batchesADay(targets: Target[]): { count: number; waitingSeconds: number } {
  const groups = [...groupBy(targets, ({ baseUrl, second }) => `${second} ${baseUrl}`).values()].map((group) => {
    const aMinute = sum(group.map(dailyBudget)) / MINUTES_A_DAY;
    // Targets take turns, so few minutes have two probes before every minute has one.
    const count = Math.max(Math.min(1, aMinute), aMinute / PROBES_IN_A_BATCH);
    const slowest = REPLY_SECONDS.shortest + REPLY_SECONDS.spread * (Math.log((aMinute / count || 1) + 0.5) + 0.58);
    return { count: MINUTES_A_DAY * count, slowest };
  });
  return {
    count: sum(groups.map(({ count }) => count)),
    waitingSeconds: sum(groups.map(({ count, slowest }) => count * slowest)),
  };
}

/** A quiet month in which every budget is spent. */
export function monthlyBilled(targets: Target[]): Billed {
  const batches = batchesADay(targets);
  // Metadata checks are timed from the last probe, so those of a model's projects fall together.
  const byModel = [...groupBy(targets, ({ model }) => model).values()];
  const checkBatches = sum(
    byModel.flatMap((same) => chunks(same, PROBES_IN_A_BATCH)).map((some) => Math.max(...some.map(metadataChecksADay))),
  );
  return times([
    [PER.batch, MONTH_DAYS * (batches.count + checkBatches)],
    [PER.waitingSecond, MONTH_DAYS * (batches.waitingSeconds + checkBatches * METADATA_CHECK_SECONDS)],
    [PER.probe, MONTH_DAYS * sum(targets.map(dailyBudget))],
    [PER.metadataCheck, MONTH_DAYS * sum(targets.map(metadataChecksADay))],
    [PER.tick, MONTH_DAYS * MINUTES_A_DAY],
    [PER.idleMinute, MONTH_DAYS * MINUTES_A_DAY],
  ]);
}

/** What reading usage adds on AWS in a calm month, and the series that Google charges for. */
export function monthlyReads(targets: Target[]): { aws: Billed; googleDollars: number; series: number } {
  const watched = targets.filter(({ cloudProject }) => cloudProject);
  const projects = [...groupBy(watched, ({ project }) => project).values()];
  const [reads, surveys] = [READ_EVERY_MS.calm, SURVEY_MS].map((everyMs) => (MONTH_DAYS * DAY) / everyMs) as [
    number,
    number,
  ];
  const batches = reads * Math.ceil(projects.length / PROBES_IN_A_BATCH);
  // A model's requests come under two limits and its tokens under one, and each of two calls for refusals counts as one.
  const aRead = 3 * watched.length + 2 * projects.length;
  // A survey adds the seven other families, the limits in two locations, and a few keys.
  const series = reads * aRead + surveys * (6 * watched.length + 10 * projects.length);
  const aws = times([
    [PER.batch, batches],
    [PER.waitingSecond, batches * GOOGLE_READ_SECONDS],
    [PER.projectRead, (reads + surveys) * projects.length],
    [PER.targetRead, reads * watched.length],
  ]);
  return { aws, series, googleDollars: series * PRICES.googleSeries };
}

export function monthlyAwsCost(billed: Billed): Record<string, number> {
  return { ...dollarsFor(billed), 'Metric and alarms': PRICES.metric + 3 * PRICES.alarm };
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
