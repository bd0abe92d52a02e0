import { DAY, MINUTE } from '../common/time.ts';
import { callsForPerson } from '../detection/diagnosis.ts';
import { type Incident, isFiring, lastUpdateNumber, type ThreadUpdate, updateNumber } from '../incidents/incident.ts';
import type { Audience } from './audience.ts';
import { type Delivery, NOTHING_DELIVERED } from './outbox.ts';

/** What a reply in an alert's thread is about: the incident, or this channel's part in it. */
export type ThreadReply = ThreadUpdate | { kind: 'reminder' | 'unmuted' | 'spread' | 'cleared' };

/** The next thing to do for one channel. `note` sends nothing, and only changes the record. */
export type Notification =
  | { kind: 'post'; reminds?: boolean }
  | { kind: 'reply'; about: ThreadReply }
  | { kind: 'edit' }
  | { kind: 'note'; delivery: Delivery };

const PAGE_AGAIN_MS = 15 * MINUTE;

/** The updates not yet passed on, less those that later ones have overtaken. */
function unsentUpdates(incident: Incident, lastUpdate: number): ThreadUpdate[] {
  const unsent = incident.updates.filter(({ number }) => number > lastUpdate);
  const current = unsent.filter(({ number }) => number >= updateNumber(incident, 'relapse'));
  if (incident.endedAt !== null) return unsent.filter(({ kind }) => kind === 'cause' || kind === 'recovered');
  const isAboutReset = ({ kind }: ThreadUpdate): boolean =>
    kind === 'missed' || kind === 'overdue' || kind === 'tomorrow';
  return current.filter(
    (update) => !isAboutReset(update) || (incident.diagnosis.resets && update === current.findLast(isAboutReset)),
  );
}

export function reminderAt(incident: Incident, delivery: Delivery | null, audience: Audience): number | undefined {
  if (!delivery || !isFiring(incident) || delivery.acknowledged || audience.mute || audience.targets.length === 0)
    return undefined;
  if (audience.pages) return delivery.notifiedAt + PAGE_AGAIN_MS;
  return callsForPerson(incident.diagnosis) ? delivery.notifiedAt + DAY : undefined;
}

function underMute(incident: Incident, delivery: Delivery): Notification | undefined {
  if (incident.endedAt === null)
    return delivery.withheld ? undefined : { kind: 'note', delivery: { ...delivery, withheld: true } };
  const lastUpdate = lastUpdateNumber(incident);
  return delivery.lastUpdate === lastUpdate
    ? undefined
    : { kind: 'note', delivery: { ...delivery, lastUpdate, withheld: false } };
}

function nextReply(incident: Incident, delivery: Delivery, audience: Audience, now: number): ThreadReply | undefined {
  const [update] = unsentUpdates(incident, delivery.lastUpdate);
  if (update || !isFiring(incident)) return update;
  if (delivery.withheld) return { kind: 'unmuted' };
  // A mention that an edit adds notifies nobody.
  const callsSomeoneNew = audience.mentions.some((id) => !delivery.mentioned?.includes(id));
  const isClear = now >= (audience.clearAt ?? Number.POSITIVE_INFINITY);
  if (!isClear && (callsSomeoneNew || delivery.cleared)) return { kind: 'spread' };
  if (isClear && !delivery.cleared && delivery.message) return { kind: 'cleared' };
  return now >= (reminderAt(incident, delivery, audience) ?? Number.POSITIVE_INFINITY)
    ? { kind: 'reminder' }
    : undefined;
}

/** `digest` is that of the incident's message as it would be written now. */
export function nextNotification(
  {
    incident,
    delivery,
    audience,
    now,
  }: { incident: Incident; delivery: Delivery | null; audience: Audience; now: number },
  digest: string,
): Notification | undefined {
  const edit: Notification | undefined =
    delivery?.message && delivery.message.digest !== digest ? { kind: 'edit' } : undefined;
  // Edits notify nobody, so they go on under a mute.
  if (audience.mute) return underMute(incident, delivery ?? NOTHING_DELIVERED) ?? edit;
  // A channel that the config has moved away from is owed only the end of what it has heard.
  if (!delivery) return audience.targets.length > 0 ? { kind: 'post' } : undefined;
  const about = nextReply(incident, delivery, audience, now);
  // People whose own projects have left a shared incident are called afresh if those fail again.
  const mentioned = delivery.mentioned?.filter((id) => audience.mentions.includes(id));
  if (!about && isFiring(incident) && mentioned?.length !== delivery.mentioned?.length)
    return { kind: 'note', delivery: { ...delivery, mentioned } };
  if (delivery.message) return about ? { kind: 'reply', about } : edit;
  const isUnseen = !delivery.summarised && incident.endedAt === null;
  return about || isUnseen ? { kind: 'post', reminds: delivery.summarised && about?.kind === 'reminder' } : undefined;
}
