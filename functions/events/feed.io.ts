import type { JobOf } from '../jobs/job.ts';
import { type Context, followUp } from '../jobs/runtime.ts';
import { deliver, type NextSend, type SendResult } from '../notifications/deliver.io.ts';
import type { Scope } from '../targets/fleet.ts';
import { type Feed, feedId, type OutboundEvent, type Receiver, receiverOf, withEvent, withKindLast } from './event.ts';
import { type EventFailure, isSetUp, sendEvent } from './receivers.io.ts';

/** Stores an event for a receiver, and does not wait for it to be sent. */
export async function publish(context: Context, receiver: Receiver, scope: Scope, event: OutboundEvent): Promise<void> {
  const item = await context.store.feeds.open(feedId(receiver, scope));
  const isAdded = await item.change((feed) => {
    const value = withEvent(feed, event);
    return value && { value, dueAt: item.due?.at ?? context.now() };
  });
  if (isAdded) await followUp(context, { kind: 'forward', id: item.id }, item.due?.at);
}

/** Sends a feed's events in order. Those of a receiver that has been turned off are dropped. */
export async function forward(context: Context, job: JobOf<'forward'>): Promise<void> {
  const [receiver, item] = [receiverOf(job.id), await context.store.feeds.open(job.id)];
  await deliver(context, job, item, async ({ unsent: [event] }): Promise<NextSend<Feed>> => {
    if (!event) return { dueAt: null };
    const send = async (): Promise<SendResult<Feed>> => {
      const attempt = (): Promise<EventFailure | undefined> => sendEvent(context, receiver, event);
      const failure: EventFailure | undefined = (await isSetUp(context, receiver))
        ? await (context.bulkhead?.during(receiver, attempt) ?? attempt())
        : undefined;
      if (failure?.isAboutEvent) await item.change((feed) => ({ value: withKindLast(feed, event) }));
      return failure ?? ((feed): Feed => ({ ...feed, unsent: feed.unsent.filter(({ id }) => id !== event.id) }));
    };
    return { destination: receiver, send };
  });
}
