import { MINUTE } from '../common/time.ts';
import type { JobOf } from '../jobs/job.ts';
import { type Context, followUp, keyOf } from '../jobs/runtime.ts';
import { reviewWarning } from '../notifications/warning.io.ts';
import { canConfirm, probesLeft } from '../probing/budget.ts';
import { redactVerdict } from '../providers/replies/classify.ts';
import { MOST_CONFLICTS } from '../store/collection.ts';
import { requestsPerDay } from '../targets/limits.ts';
import { TargetRow } from '../targets/row.io.ts';
import { aggregateReports } from './aggregate-reports.ts';
import type { ReportedCalls } from './traffic.ts';
import { fileFinishedDays, readGoogleCounts } from './usage.io.ts';
import { usageOf } from './usage.ts';

const RECHECK_MS = 2 * MINUTE;

/** A daily limit below the target's own is probably that of another project's key. Where a probe can tell, it decides. */
function isDoubted({ target, state }: TargetRow, { cause, limit, at }: ReportedCalls): boolean {
  const isLower = cause === 'rpd' && limit !== null && limit < requestsPerDay(target);
  return isLower && state.probed?.cause === 'ok' && canConfirm(target) && probesLeft(target, state.ledger, at) > 0;
}

/** Takes in what an application has reported of one target. */
export async function observe(context: Context, job: JobOf<'observe'>): Promise<void> {
  const target = context.fleet.target(job.target);
  if (!target) return;
  const [row, traffic] = await Promise.all([TargetRow.open(context, target), context.store.traffic.open(target.id)]);
  // The route removed whatever looks like a key, but cannot know the project's own.
  const key = job.reports.some(({ message }) => message) ? await keyOf(context, target) : undefined;
  const believed = job.reports.filter((report) => !isDoubted(row, report));
  const now = context.now();
  if (believed.length < job.reports.length && now - (row.state.probed?.at ?? 0) >= RECHECK_MS)
    await followUp(context, { kind: 'probe', target: target.id, askedAt: now });
  const batch = { id: job.id, reports: believed.map((report) => redactVerdict(report, [key])) };
  for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
    const inTrouble = row.state.detector.histories.some(({ trials }) => trials.length > 0);
    const aggregated = aggregateReports(traffic.value, batch, { target, inTrouble, now: context.now() });
    if (!aggregated) return;
    // The observations go first: were the batch marked as counted first, a crash would lose them.
    await row.observe(aggregated.observations);
    const counts = await fileFinishedDays(context, target, 'applications', aggregated.traffic.counts);
    if (!(await traffic.tryWrite({ value: { ...aggregated.traffic, counts } }))) continue;
    const google = (await readGoogleCounts(context, [target])).get(target.id);
    return reviewWarning(context, row, usageOf(row.target, { google, applications: counts }, context.now()));
  }
  throw new Error(`Could not count a report for ${target.id}.`);
}
