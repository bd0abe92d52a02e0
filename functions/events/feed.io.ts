import type { JobOf } from '../jobs/job.ts';
import { type Context, followUp } from '../jobs/runtime.ts';
import { deliver, type NextSend, type SendResult } from '../notifications/deliver.io.ts';
import type { Scope } from '../targets/fleet.ts';
import { type Feed, feedId, type OutboundEvent, type Receiver, receiverOf, withEvent } from './event.ts';
import { isSetUp, sendEvent } from './receivers.io.ts';

/** Stores an event for each of these receivers that is set up. It waits for none of them. */
export async function publish(
  context: Context,
  receivers: Receiver[],
  scope: Scope,
  event: OutboundEvent,
): Promise<void> {
  for (const receiver of receivers) {
    if (!(await isSetUp(context, receiver))) continue;
    const item = await context.store.feeds.open(feedId(receiver, scope));
    const isAdded = await item.change((feed) => {
      const value = withEvent(feed, event);
      return value && { value, dueAt: item.due?.at ?? context.now() };
    });
    if (isAdded) await followUp(context, { kind: 'forward', id: item.id }, item.due?.at);
  }
}

/** Sends a feed's events in order. Those of a receiver that has been turned off are dropped. */
export async function forward(context: Context, job: JobOf<'forward'>): Promise<void> {
  const receiver = receiverOf(job.id);
  await deliver(
    context,
    job,
    await context.store.feeds.open(job.id),
    async ({ unsent: [event] }): Promise<NextSend<Feed>> => {
      if (!event) return { dueAt: null };
      const send = async (): Promise<SendResult<Feed>> => {
        const failure = (await isSetUp(context, receiver)) && (await sendEvent(context, receiver, event));
        return failure || ((feed): Feed => ({ ...feed, unsent: feed.unsent.filter(({ id }) => id !== event.id) }));
      };
      return { destination: receiver, send };
    },
  );
}
