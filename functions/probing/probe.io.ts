import type { JobOf } from '../jobs/job.ts';
import { type Context, followUp, isDue } from '../jobs/runtime.ts';
import { withStatedLimits } from '../targets/limits.ts';
import { attempt } from './attempt.io.ts';
import { askedStep, nextStep } from './schedule.ts';
import { settle } from './settle.io.ts';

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
  const queuedFor = item.due?.at;
  const watches = await settle(context, target, item);
  const state = item.value;
  const now = context.now();
  const limited = withStatedLimits(target, state.stated, now);
  const own = nextStep(limited, state, watches, now);
  const asked = job.askedAt === undefined ? undefined : askedStep(limited, state, watches, job.askedAt, now);
  const step = asked ?? (own.at <= now ? own : undefined);
  if (step && state.sendingUntil <= now) {
    await attempt(context, target, item, step);
    await settle(context, target, item);
  }
  const dueAt = item.due?.at ?? null;
  if (dueAt !== queuedFor || (dueAt ?? 0) <= context.now())
    await followUp(context, { kind: 'probe', target: target.id }, dueAt);
}
