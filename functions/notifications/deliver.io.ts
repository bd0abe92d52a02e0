import { clamp } from '../common/numbers.ts';
import { MINUTE, SECOND, WEEK } from '../common/time.ts';
import { RECEIVERS } from '../events/event.ts';
import type { Job } from '../jobs/job.ts';
import { type Context, followUp, isDue } from '../jobs/runtime.ts';
import type { SendFailure } from '../slack/chat.ts';
import { SEND_TIMEOUT_MS } from '../slack/chat.ts';
import type { Item } from '../store/collection.ts';

// The one rule for retries and the one for giving up, for every row that owes a destination something.

/** The failure, or the change that records the send. */
export type SendResult<T> = SendFailure | ((value: T) => T);

/** The next send, or else when to look again. */
export type NextSend<T> = { destination: string; send(): Promise<SendResult<T>> } | { dueAt: number | null };

const LEASE_MS = SEND_TIMEOUT_MS + 5 * SECOND;
const FIRST_BACKOFF_MS = 5 * SECOND;
/** Within a tick's sight, so that the tick can count what is stuck. */
const LONGEST_BACKOFF_MS = MINUTE;
/** A destination that has refused for this long is gone, and must not keep the alarm on. A `former` one has left the config. */
const GIVE_UP_AFTER_MS = { wanted: WEEK, former: 3 * MINUTE };
/** A round sends one thing, and a receiver that was down may be owed hundreds of events. */
const MOST_ROUNDS = 1000;

async function retryLater<T extends { leaseUntil: number }>(
  context: Context,
  item: Item<T>,
  destination: string,
  { retryAfterMs }: SendFailure,
): Promise<void> {
  const now = context.now();
  const stuckSince = item.due?.stuckSince ?? now;
  const backoffMs = retryAfterMs ?? Math.max(FIRST_BACKOFF_MS, (now - stuckSince) / 2);
  const { config, targets } = context.fleet;
  const isWanted =
    [...RECEIVERS, config.channel].includes(destination) || targets.some(({ channel }) => channel === destination);
  const dueAt =
    now - stuckSince > GIVE_UP_AFTER_MS[isWanted ? 'wanted' : 'former']
      ? null
      : now + Math.round(clamp(backoffMs, SECOND, LONGEST_BACKOFF_MS));
  // Keeping the lease makes every other job respect the destination's wait too.
  const leaseUntil = retryAfterMs === undefined ? 0 : now + Math.max(SECOND, retryAfterMs);
  await item.change((value) => ({ value: { ...value, leaseUntil }, dueAt, stuckSince }));
}

/**
 * Sends what a row owes, one message at a time: take the lease, send, record. The row stays due until nothing is left,
 * so a crash anywhere loses nothing, and can repeat only a message that was accepted but not recorded.
 */
export async function deliver<T extends { leaseUntil: number }>(
  context: Context,
  job: Job & { replan?: boolean },
  item: Item<T>,
  plan: (value: T) => Promise<NextSend<T>>,
): Promise<void> {
  if (!item.exists || !(await isDue(context, job, item))) return;
  const again = { ...job, replan: false };
  let lease = 0;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const { value } = item;
    const isHeld = value.leaseUntil > context.now() && value.leaseUntil - LEASE_MS >= (context.aloneSince ?? 0);
    if (isHeld && value.leaseUntil !== lease) return followUp(context, again, value.leaseUntil);
    const next = await plan(value);
    if ('dueAt' in next) {
      if (await item.tryWrite({ value: { ...value, leaseUntil: 0 }, dueAt: next.dueAt, stuckSince: null }))
        return followUp(context, again, next.dueAt);
      continue;
    }
    const now = context.now();
    if (
      !(await item.tryWrite({
        value: { ...value, leaseUntil: now + LEASE_MS },
        dueAt: Math.min(now, item.due?.at ?? now),
      }))
    )
      continue;
    lease = now + LEASE_MS;
    const result = await next.send();
    if (typeof result !== 'function') {
      context.log({ event: 'failure', what: `send to ${next.destination}`, error: result.error });
      await retryLater(context, item, next.destination, result);
      return followUp(context, again, item.due?.at ?? null);
    }
    await item.change((latest) => ({ value: result(latest) }));
  }
  throw new Error(`Could not finish sending for ${item.id}.`);
}
