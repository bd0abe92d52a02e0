import { isFailing } from '../detection/history.ts';
import { scopeFor } from '../detection/observation.ts';
import { requestReview } from '../incidents/request-review.io.ts';
import type { JobOf } from '../jobs/job.ts';
import { type Context, isDue } from '../jobs/runtime.ts';
import { TargetRow } from '../targets/row.io.ts';
import { attempt } from './attempt.io.ts';
import { crossCheck, nextRequest } from './schedule.ts';

/** Sends the target's next request if one is due, and plans the one after. */
export async function probe(context: Context, job: JobOf<'probe'>): Promise<void> {
  const item = await context.store.targets.open(job.target);
  const target = context.fleet.target(job.target);
  if (!target) {
    // The ledger stays, in case the target comes back today.
    await item.change((value) => (item.due ? { value, dueAt: null } : undefined));
    return;
  }
  if (item.exists && job.askedAt === undefined && !(await isDue(context, job, item))) return;
  const row = new TargetRow(context, target, item);
  const queuedFor = item.due?.at;
  // The config may have moved a fault to another scope since the row was written.
  const failing = job.replan || row.state.toReview.length > 0 ? row.state.detector.histories.filter(isFailing) : [];
  for (const { diagnosis } of failing) await requestReview(context, scopeFor(target, diagnosis.reply));
  await row.passOn();
  const now = context.now();
  const request = (job.askedAt !== undefined && crossCheck(row, job.askedAt, now)) || nextRequest(row, now);
  const outcome = request.at <= now && row.state.sendingUntil <= now ? await attempt(context, row, request) : 'busy';
  if (outcome === 'busy') await row.replan();
  await row.passOn();
  if (item.due?.at !== queuedFor || (queuedFor ?? 0) <= context.now()) await row.queueNextRequest();
}
