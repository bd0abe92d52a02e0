import { clamp } from '../common/numbers.ts';
import { MINUTE, SECOND } from '../common/time.ts';
import type { Job } from '../jobs/job.ts';
import { type Context, followUp, isDue } from '../jobs/runtime.ts';
import type { Sent } from '../slack/chat.ts';
import type { Item } from '../store/collection.ts';

export type Refusal = Sent & { ok: false };

/** The refusal, or the change that records the send. */
export type Result<T> = Refusal | ((value: T) => T);

/** One send. */
export interface Task<T> {
  destination: string;
  run(): Promise<Result<T>>;
}

/** The row as it should now be, with the next send, or else when to look again. */
export type NextSend<T> = { value: T; task: Task<T> } | { value: T; dueAt: number | null };

/** Longer than a send can take, and short enough that a restart picks up within half a minute. */
const LEASE_MS = 20 * SECOND;
/** Within a tick's sight, so that the tick can count what is stuck. */
const LONGEST_BACKOFF_MS = MINUTE;
const MOST_ROUNDS = 2000;

/**
 * Sends what a row owes, one message at a time: take the lease, send, record. The row stays due until nothing is left,
 * so a crash anywhere loses nothing, and can repeat only a message that was accepted but not recorded.
 */
export async function deliver<T extends { leaseUntil: number }>(
  context: Context,
  job: Job & { replan?: boolean },
  item: Item<T>,
  plan: (value: T, failed: ReadonlySet<string>) => Promise<NextSend<T>>,
): Promise<void> {
  if (!item.exists || !(await isDue(context, job, item))) return;
  const again = { ...job, replan: false };
  const failed = new Set<string>();
  let lease = 0;
  let holdUntil = 0;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const { leaseUntil } = item.value;
    if (leaseUntil > context.now() && leaseUntil !== lease) return followUp(context, again, leaseUntil);
    const next = await plan(item.value, failed);
    const now = context.now();
    const dueSince = Math.min(now, item.due?.at ?? now);
    if ('task' in next && holdUntil === 0) {
      if (!(await item.tryWrite({ value: { ...next.value, leaseUntil: now + LEASE_MS }, dueAt: dueSince }))) continue;
      lease = now + LEASE_MS;
      const result = await next.task.run();
      if (typeof result === 'function') await item.change((value) => ({ value: result(value) }));
      else {
        context.log({ event: 'failure', what: `send to ${next.task.destination}`, error: result.error });
        failed.add(next.task.destination);
        // Keeping the lease makes every other job respect Slack's wait too.
        if (result.retryAfterMs !== undefined) holdUntil = context.now() + Math.max(SECOND, result.retryAfterMs);
      }
      continue;
    }
    const stuckSince = failed.size > 0 ? (item.due?.stuckSince ?? now) : null;
    const backoffMs = holdUntil > 0 ? holdUntil - now : Math.max(5 * SECOND, (now - (stuckSince ?? now)) / 2);
    const retryAt = now + Math.round(clamp(backoffMs, 0, LONGEST_BACKOFF_MS));
    const planned = 'dueAt' in next ? next.dueAt : null;
    const dueAt = stuckSince === null ? planned : Math.min(retryAt, planned ?? retryAt);
    if (await item.tryWrite({ value: { ...next.value, leaseUntil: holdUntil }, dueAt, stuckSince }))
      return followUp(context, again, dueAt);
  }
  throw new Error(`Could not finish sending for ${item.id}.`);
}
