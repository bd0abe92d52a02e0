import { DAY, MINUTE } from '../common/time.ts';
import { needsPerson } from '../detection/causes.ts';
import { lastNoticeNumber } from '../incidents/incident.ts';
import type { Delivery, Incident, Notice } from '../incidents/model.ts';
import type { Audience } from './audience.ts';

export type News = Notice | { kind: 'reminder' | 'unmuted' | 'spread' | 'cleared' };

/** The next thing to do for one channel. `note` only records that a mute kept something back. */
export type Notification =
  | { kind: 'post'; reminds?: boolean }
  | { kind: 'reply'; news: News }
  | { kind: 'edit' }
  | { kind: 'note'; delivery: Delivery };

const PAGE_AGAIN_MS = 15 * MINUTE;

/** The notices not yet passed on, less those that later ones have overtaken. */
function untoldNotices(incident: Incident, told: number): Notice[] {
  const untold = incident.notices.filter(({ number }) => number > told);
  if (incident.endedAt !== null) return untold.filter(({ kind }) => kind === 'cause' || kind === 'recovered');
  const relapse = incident.notices.find(({ kind }) => kind === 'relapse')?.number ?? 0;
  const current = untold.filter(({ number }) => number >= relapse);
  const isAboutReset = ({ kind }: Notice): boolean => kind === 'missed' || kind === 'overdue' || kind === 'tomorrow';
  return current.filter(
    (notice) => !isAboutReset(notice) || (incident.resets && notice === current.findLast(isAboutReset)),
  );
}

export function reminderAt(incident: Incident, delivery: Delivery | undefined, audience: Audience): number | undefined {
  if (!delivery || incident.endedAt !== null || delivery.acknowledged || audience.mute) return undefined;
  if (audience.pages) return delivery.toldAt + PAGE_AGAIN_MS;
  return needsPerson(incident.cause) ? delivery.toldAt + DAY : undefined;
}

function underMute(incident: Incident, delivery: Delivery | undefined): Notification | undefined {
  const known = delivery ?? { message: null, told: 0, toldAt: 0 };
  if (incident.endedAt === null) return known.held ? undefined : { kind: 'note', delivery: { ...known, held: true } };
  const told = lastNoticeNumber(incident);
  return known.told === told ? undefined : { kind: 'note', delivery: { ...known, told, held: false } };
}

function nextNews(incident: Incident, delivery: Delivery, audience: Audience, now: number): News | undefined {
  const [notice] = untoldNotices(incident, delivery.told);
  if (notice) return notice;
  if (delivery.held && incident.endedAt === null) return { kind: 'unmuted' };
  // A mention that an edit adds notifies nobody.
  const callsSomeoneNew = audience.mentions.some((id) => !delivery.mentioned?.includes(id));
  const isClear = now >= (audience.clearAt ?? Number.POSITIVE_INFINITY);
  if (incident.endedAt === null && !isClear && (callsSomeoneNew || delivery.cleared)) return { kind: 'spread' };
  if (isClear && !delivery.cleared && delivery.message) return { kind: 'cleared' };
  return now >= (reminderAt(incident, delivery, audience) ?? Number.POSITIVE_INFINITY)
    ? { kind: 'reminder' }
    : undefined;
}

/** `digest` is that of the incident's message as it would be written now. */
export function nextNotification(
  incident: Incident,
  audience: Audience,
  digest: string,
  now: number,
): Notification | undefined {
  const delivery = incident.deliveries[audience.channel];
  const edit: Notification | undefined =
    delivery?.message && delivery.message.digest !== digest ? { kind: 'edit' } : undefined;
  // Edits notify nobody, so they go on under a mute.
  if (audience.mute) return underMute(incident, delivery) ?? edit;
  if (!delivery) return { kind: 'post' };
  const news = nextNews(incident, delivery, audience, now);
  if (delivery.message) return news ? { kind: 'reply', news } : edit;
  const isUnseen = !delivery.summarised && incident.endedAt === null;
  return news || isUnseen ? { kind: 'post', reminds: delivery.summarised && news?.kind === 'reminder' } : undefined;
}

/** What the paging service has yet to hear. A recovery is sent if, and only if, its opening was. */
export function duePage(incident: Incident, audiences: Audience[]): 'opened' | 'recovered' | undefined {
  const isOver = incident.endedAt !== null || !audiences.some(({ mayPage }) => mayPage);
  if (isOver) return incident.paged === null ? undefined : 'recovered';
  return incident.paged !== incident.relapses && audiences.some(({ pages }) => pages) ? 'opened' : undefined;
}
