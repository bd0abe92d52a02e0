import { earliestAfter } from '../common/time.ts';
import type { Receiver } from '../events/event.ts';
import { idFrom, isReceiver } from '../events/event.ts';
import { publish } from '../events/feed.io.ts';
import type { Incident } from '../incidents/incident.ts';
import type { Context } from '../jobs/runtime.ts';
import { mutesInForce } from '../store/store.ts';
import { type Audience, audienceOf, clearTimes, destinationsOf } from './audience.ts';
import type { NextSend, SendResult } from './deliver.io.ts';
import { factsOf, nextForWebhook, nextPage } from './events.ts';
import { entriesOf } from './outbox.io.ts';
import type { OutboxEntry } from './outbox.ts';

async function audiencesOf({ fleet, store, now }: Context, incident: Incident): Promise<Audience[]> {
  const [entries, mutes] = await Promise.all([entriesOf(store, incident), mutesInForce(store, now())]);
  const deliveries = new Map(entries.map(({ value }) => [value.destination, value.delivery]));
  return destinationsOf(fleet, incident)
    .filter((destination) => !isReceiver(destination))
    .map((channel) =>
      audienceOf(fleet, incident, { channel, delivery: deliveries.get(channel) ?? null }, mutes, now()),
    );
}

/** To "send" to a receiver is to store an event in its feed, so that one which is down misses none. */
export async function planEvent(
  context: Context,
  entry: OutboxEntry,
  incident: Incident,
): Promise<NextSend<OutboxEntry>> {
  const destination = entry.destination as Receiver;
  const [audiences, now] = [await audiencesOf(context, incident), context.now()];
  const isPager = destination !== 'webhook';
  const next = isPager ? nextPage(entry, incident, audiences, now) : nextForWebhook(entry, incident, context.fleet);
  if (!next) {
    const changesAt = [...audiences.flatMap((audience) => audience.changesAt), ...clearTimes(incident).values()];
    return { dueAt: isPager ? earliestAfter(now, changesAt.filter(Number.isFinite)) : null };
  }
  const { type, change, record } = next;
  const send = async (): Promise<SendResult<OutboxEntry>> => {
    if (type) {
      const more = !isPager && {
        change: change ?? null,
        muted: audiences.length > 0 && audiences.every(({ mute }) => mute),
      };
      const data = {
        ...factsOf(context.fleet, incident),
        ...(type === 'incident.recovered' && { recoveryAt: null }),
        ...more,
      };
      const id = idFrom(incident.id, type, record.published?.count ?? 0, record.published?.lastUpdate ?? 0);
      await publish(context, destination, incident.scope, { id, at: now, type, data });
    }
    return (latest) => ({ ...latest, ...record });
  };
  return { destination, send };
}
