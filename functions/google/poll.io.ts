import { DAY, MINUTE } from '../common/time.ts';
import type { Observation } from '../detection/observation.ts';
import type { JobOf } from '../jobs/job.ts';
import { type Context, followUp, isDue } from '../jobs/runtime.ts';
import { reviewWarning } from '../notifications/warning.io.ts';
import { affords } from '../probing/budget.ts';
import { providerOf } from '../providers/provider.ts';
import type { Item } from '../store/collection.ts';
import type { Target } from '../targets/fleet.ts';
import { TargetRow } from '../targets/row.io.ts';
import { isRefusedForTheDay } from '../targets/state.ts';
import { SHAPE_DAYS } from '../usage/past-days.ts';
import { fileFinishedDays } from '../usage/usage.io.ts';
import { type Usage, usageOf } from '../usage/usage.ts';
import { CloudReader } from './api.io.ts';
import type { GoogleCounts } from './counting.ts';
import { readKeyUse } from './keys.io.ts';
import { tellFindings, tellProblem } from './notices.io.ts';
import { observationsOf } from './observations.ts';
import { asProblem, doWithout, MONITORING, mayMend, PATIENCE_MS } from './problem.ts';
import { type CloudState, nextReadAt, noCloudState, READ_EVERY_MS, SURVEY_MS } from './project.ts';
import { readProject } from './read-project.io.ts';
import type { TargetReading } from './reading.ts';
import { isBusy } from './urgency.ts';

const KEYS_WHILE_BUSY_MS = 10 * MINUTE;
/** How long a count that has reached the daily limit waits for a probe to bear it out. */
const PROBE_FIRST_MS = 5 * MINUTE;

/** A count that has only just reached the daily limit may be a little high, and one request settles that. */
async function withProbeFirst(
  context: Context,
  { target, state }: TargetRow,
  observations: Observation[],
  { counted }: TargetReading,
): Promise<Observation[]> {
  const now = context.now();
  const first = observations.find(({ refusal }) => refusal?.cause === 'rpd');
  const isInDoubt =
    first &&
    now - first.until < PROBE_FIRST_MS &&
    !counted.some(({ at, refused }) => at >= first.from && refused > 0) &&
    (state.probed?.at ?? 0) < first.until &&
    affords(target, state.ledger, 'confirm', now);
  if (!isInDoubt) return observations;
  await followUp(context, { kind: 'probe', target: target.id, askedAt: now });
  return observations.filter(({ until }) => until < first.until);
}

async function store(
  context: Context,
  row: TargetRow,
  item: Item<GoogleCounts>,
  reading: TargetReading,
  cloud: CloudState,
): Promise<Usage | null> {
  const { limits } = reading;
  const queuedFor = row.item.due?.at;
  await row.change(({ state }) =>
    JSON.stringify(state.google) === JSON.stringify(limits) ? undefined : { ...state, google: limits },
  );
  if (row.item.due?.at !== queuedFor) await row.queueNextRequest();
  const observations = observationsOf(row, reading.counts, reading.counted, cloud.countsRefusals);
  const isAwaited = row.state.detector.histories.some(
    (history) =>
      history.trials.length > 0 &&
      (history.diagnosis.reply.source === 'cloudMonitoring' || history.diagnosis.reply.cause === 'unknown_429'),
  );
  // Calm minutes are not worth a write of the target's row.
  if (isAwaited || observations.some(({ refusal }) => refusal))
    await row.observe(await withProbeFirst(context, row, observations, reading));
  const counts = await fileFinishedDays(context, row.target, 'google', reading.counts);
  // If another read has written first, its figures are as good.
  await item.tryWrite({ value: counts });
  const usage = usageOf(row.target, { google: counts.quotaName === null ? undefined : counts }, context.now());
  await reviewWarning(context, row, usage);
  return usage;
}

async function storeKeyUse(context: Context, cloud: CloudReader, target: Target): Promise<void> {
  const { quotaDay } = providerOf(target);
  const item = await context.store.keyUse.open(target.project);
  const now = context.now();
  const oldest = now - (SHAPE_DAYS + 1) * DAY;
  const { days } = await readKeyUse(
    cloud,
    quotaDay(Math.max(oldest, item.value.readAt - 2 * SURVEY_MS)).from,
    quotaDay,
    now,
  );
  const kept = Object.entries({ ...item.value.days, ...days }).filter(([day]) => Number(day) > oldest - DAY);
  await item.tryWrite({ value: { readAt: now, days: Object.fromEntries(kept) } });
}

async function poll(
  context: Context,
  before: CloudState,
  targets: Target[],
): Promise<{ state: CloudState; everyMs: number }> {
  const [first] = targets as [Target];
  const cloud = new CloudReader(context, before.cloudProject);
  const rows = await Promise.all(
    targets.map(async (target) => ({
      row: await TargetRow.open(context, target),
      item: await context.store.googleCounts.open(target.id),
    })),
  );
  const subjects = rows.map(({ row: { target, state }, item }) => ({
    target: target.configured,
    state,
    counts: item.value,
  }));
  const now = context.now();
  const { state, targets: readings, listing } = await readProject(cloud, before, subjects, now);
  const busy = await Promise.all(
    rows.map(async ({ row, item }, index) => {
      const reading = readings[index] as TargetReading;
      return isBusy(row, reading, await store(context, row, item, reading, state), now);
    }),
  );
  await tellFindings(
    context,
    rows.map(({ row }) => row.target),
    before,
    { state, listing },
  );
  const isSpent = rows.some(({ row }) => isRefusedForTheDay(row.state));
  const readsKeys =
    first.provider !== 'vertex' &&
    now - before.keysAt >= (busy.includes(true) || isSpent ? KEYS_WHILE_BUSY_MS : SURVEY_MS);
  if (readsKeys) await storeKeyUse(context, cloud, first).catch(doWithout(undefined));
  return {
    state: { ...state, keysAt: readsKeys ? now : before.keysAt },
    everyMs: READ_EVERY_MS[busy.includes(true) ? 'busy' : 'calm'],
  };
}

function lateness({ unseenProbes: [since] }: CloudState, now: number): CloudState['problem'] {
  const detail = 'A probe has passed that its figures do not show.';
  const isLate = since !== undefined && now - since >= PATIENCE_MS;
  return isLate ? { kind: 'late', service: MONITORING, detail, since } : null;
}

/** Reads one project's usage and limits from Google, and plans the next read. A failure is told once, and stops nothing else. */
export async function pollProject(context: Context, job: JobOf<'usage'>): Promise<void> {
  const item = await context.store.cloudProjects.open(job.project);
  const targets = context.fleet.within(`project:${job.project}`);
  const [first] = targets;
  if (!first?.cloudProject) {
    await item.change((value) => (item.due ? { value, dueAt: null } : undefined));
    return;
  }
  if (item.exists && !(await isDue(context, job, item))) return;
  const stored = item.value.cloudProject === first.cloudProject ? item.value : noCloudState(first.cloudProject);
  const before = job.replan ? { ...stored, surveyedAt: 0 } : stored;
  const { state, everyMs } = await poll(context, before, targets).then(
    (result) => ({ ...result, state: { ...result.state, problem: lateness(result.state, context.now()) } }),
    (error) => {
      const problem = asProblem(error);
      const since = before.problem?.kind === problem.kind ? before.problem.since : context.now();
      if (since !== before.problem?.since)
        context.log({ event: 'failure', what: `reading the usage of ${job.project}`, error: problem.detail });
      return {
        state: { ...before, problem: { ...problem, since } },
        everyMs: READ_EVERY_MS[mayMend(problem) ? 'calm' : 'refused'],
      };
    },
  );
  await tellProblem(context, first, state);
  // The next read is left to a tick, which sends the projects' reads together.
  await item.tryWrite({ value: state, dueAt: nextReadAt(first, everyMs, context.now()) });
}
