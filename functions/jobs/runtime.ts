import { SECOND } from '../common/time.ts';
import type { Cause } from '../detection/causes.ts';
import type { IncidentFacts } from '../events/event.ts';
import type { GoogleAccess } from '../google/access.ts';
import type { Transition } from '../incidents/incident.ts';
import type { Chat, SendFailure } from '../slack/chat.ts';
import type { Item } from '../store/collection.ts';
import type { Announcement } from '../store/records.ts';
import type { Store } from '../store/store.ts';
import type { Fleet, Scope, Target } from '../targets/fleet.ts';
import type { Job, Queue } from './job.ts';

export type LogEvent =
  | (Announcement & { channel: string })
  | { event: 'refusal'; target: string; cause: Cause; status: number | null }
  | { event: 'unconfirmed'; target: string; cause: Cause }
  | ({ event: 'transition'; scope: Scope } & Omit<Transition, 'at'>)
  | { event: 'tick'; due: number; undelivered: number; unsentProbes: number }
  | { event: 'connected' }
  | { event: 'failure'; what: string; error: string };

/** An opening or a recovery, as the SNS topic gets it. */
export type Page = IncidentFacts & { state: 'opened' | 'recovered' };

/** All that reading needs. Nothing that takes only this writes, or spends quota. */
export interface Reader {
  fleet: Fleet;
  store: Store;
  now(): number;
}

/** All that a host gives the jobs. */
export interface Runtime extends Reader {
  queue: Queue;
  chat: Chat;
  /** Set where this process is the only one: since when. A lease from before then died with its holder. */
  aloneSince?: number;
  /** Set where a job that waits for a receiver keeps other jobs from running. It may refuse to send. */
  bulkhead?: { during<T>(service: string, send: () => Promise<T>): Promise<T | SendFailure> };
  page: ((page: Page) => Promise<void>) | null;
  fetch: typeof fetch;
  google: GoogleAccess;
  /** `undefined` if there is no such secret. Throws if it cannot be looked up. */
  secret(name: string): Promise<string | undefined>;
  log(event: LogEvent): void;
}

export type Context = Runtime & { depth: number };

/** Lambda stops a chain at about 16 invocations. */
const LONGEST_CHAIN = 8;
/** Anything later is left to a tick. */
const FOLLOW_UP_WITHIN_MS = 90 * SECOND;
const CLOCK_SKEW_MS = 2 * SECOND;

/** Queues a job that is due soon. It only saves time: the row's own mark brings a tick to it anyway. */
export async function followUp(context: Context, job: Job, at: number | null = context.now()): Promise<void> {
  // The steps from a probe to its message are always allowed, or an alert could wait a minute for a tick.
  const longest = job.kind === 'probe' ? LONGEST_CHAIN : LONGEST_CHAIN + 4;
  if (at === null || at - context.now() > FOLLOW_UP_WITHIN_MS || context.depth >= longest) return;
  await context.queue.send([{ job, at, depth: context.depth + 1 }]);
}

/** Whether a job's row wants it now. Jobs come twice and early; one that is only a moment early is queued again. */
export async function isDue(context: Context, job: Job & { replan?: boolean }, item: Item<unknown>): Promise<boolean> {
  const waitMs = (item.due?.at ?? Number.POSITIVE_INFINITY) - context.now();
  if (job.replan || waitMs <= 0) return true;
  if (waitMs < CLOCK_SKEW_MS) await followUp(context, job, item.due?.at);
  return false;
}

export async function keyOf(
  { secret }: Pick<Runtime, 'secret'>,
  target: Pick<Target, 'keyNames'>,
): Promise<string | undefined> {
  for (const name of target.keyNames) {
    const key = (await secret(name))?.trim();
    if (key) return key;
  }
  return undefined;
}

export function logDamage(log: Runtime['log']): (error: Error) => void {
  return ({ message }) => log({ event: 'failure', what: 'reading stored data', error: message });
}
