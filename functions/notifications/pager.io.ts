import { earliestAfter, iso } from '../common/time.ts';
import { messageOf } from '../common/usage-error.ts';
import { recoveryAt } from '../detection/diagnosis.ts';
import { failingSince, type Incident } from '../incidents/incident.ts';
import type { Context } from '../jobs/runtime.ts';
import { mutesInForce } from '../store/store.ts';
import { audienceOf, destinationsOf } from './audience.ts';
import type { NextSend, SendResult } from './deliver.io.ts';
import { titleOf } from './messages/diagnosis.ts';
import { subjectOf, targetIds } from './messages/subject.ts';
import { duePage } from './notification.ts';
import { entriesOf } from './outbox.io.ts';
import { type OutboxEntry, PAGER } from './outbox.ts';

const MOST_TARGETS = 50;

export async function planPage(
  context: Context,
  entry: OutboxEntry,
  incident: Incident,
): Promise<NextSend<OutboxEntry>> {
  const { fleet, store, page } = context;
  const now = context.now();
  const [entries, mutes] = await Promise.all([entriesOf(store, incident), mutesInForce(store, now)]);
  const deliveries = new Map(entries.map(({ value }) => [value.destination, value.delivery]));
  const audiences = destinationsOf(fleet, incident).map((channel) =>
    audienceOf(fleet, incident, { channel, delivery: deliveries.get(channel) ?? null }, mutes, now),
  );
  const state = duePage(incident, entry.paged, audiences);
  if (!state || !page)
    return {
      dueAt: earliestAfter(
        now,
        audiences.flatMap(({ changesAt }) => changesAt),
      ),
    };
  const send = async (): Promise<SendResult<OutboxEntry>> => {
    try {
      await page({
        state,
        incident: incident.id,
        title: `${titleOf(incident.diagnosis)}: ${subjectOf(incident.scope)}`,
        cause: incident.diagnosis.cause,
        targets: targetIds(fleet, incident).slice(0, MOST_TARGETS),
        since: iso(failingSince(incident)),
        recoveryAt: state === 'opened' ? iso(recoveryAt(incident.diagnosis)) : null,
      });
      return (latest) => ({ ...latest, paged: state === 'opened' });
    } catch (error) {
      return { ok: false, error: messageOf(error) };
    }
  };
  return { destination: PAGER, send };
}
