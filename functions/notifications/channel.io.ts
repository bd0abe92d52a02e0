import { unique } from '../common/lists.ts';
import { earliestAfter, MINUTE, SECOND } from '../common/time.ts';
import { recoveryAt } from '../detection/diagnosis.ts';
import { type Incident, isFiring, lastUpdateNumber } from '../incidents/incident.ts';
import { stepEndsAt } from '../incidents/ramp.ts';
import type { Context } from '../jobs/runtime.ts';
import type { SendFailure } from '../slack/chat.ts';
import { isSpent } from '../usage/usage.ts';
import type { NextSend, SendResult } from './deliver.io.ts';
import { alertMessage } from './messages/alert.ts';
import { type IncidentView, targetIds } from './messages/subject.ts';
import { ranOutReply, replyMessage, showsInChannel } from './messages/thread.ts';
import { type Notification, nextNotification, reminderAt, type ThreadReply } from './notification.ts';
import { type Delivery, digestOf, NOTHING_DELIVERED, type OutboxEntry, type Posted } from './outbox.ts';
import { place } from './summary.io.ts';
import { viewOf } from './view.io.ts';
import { takeOverWarning } from './warning.io.ts';

// The sends that tell one Slack channel about one incident.

type Result = SendResult<OutboxEntry>;

/** Time for clients to ask the gate again after an alert, which shows whether any follow it. */
const CLIENTS_SEEN_MS = 45 * SECOND;
const FALLBACK_REFRESH_MS = 5 * MINUTE;
const USAGE_REFRESH_MS = 5 * MINUTE;
/** Time for the probe of a fallback that an opening asks for. */
const FALLBACK_FIRST_LOOK_MS = 25 * SECOND;

function recording(change: Partial<Delivery>): Result {
  return (entry) => ({ ...entry, delivery: { ...NOTHING_DELIVERED, ...entry.delivery, ...change } });
}

function logSent(
  context: Context,
  { fleet, incident, audience }: IncidentView,
  event: 'alert' | 'update' | 'resolved',
): void {
  const common = { channel: audience.channel, targets: targetIds(fleet, incident) };
  const { diagnosis } = incident;
  context.log(
    event === 'resolved'
      ? { event, ...common }
      : { event, ...common, cause: diagnosis.cause, recoveryAt: recoveryAt(diagnosis) },
  );
}

/** Forgetting a message that is gone makes the next round post a new one. */
function unlessGone(failure: SendFailure): Result {
  return failure.gone ? recording({ message: null, summarised: false }) : failure;
}

function calling({ delivery, audience, now }: IncidentView): Partial<Delivery> {
  const before = delivery?.mentioned ?? [];
  const mentioned = unique([...before, ...audience.mentions]);
  // Whoever acknowledged it did not speak for people who had not been called yet.
  return {
    notifiedAt: now,
    withheld: false,
    mentioned,
    cleared: false,
    ...(mentioned.length > before.length && { acknowledged: undefined }),
  };
}

async function postAlert(context: Context, view: IncidentView, isSummarised: boolean): Promise<Result> {
  const { incident, audience, delivery } = view;
  const upToDate = { lastUpdate: lastUpdateNumber(incident), ...calling(view) };
  if (isSummarised) return recording({ ...upToDate, summarised: true });
  const message = alertMessage(view);
  const warned = delivery?.notifiedAt || incident.endedAt !== null ? undefined : await takeOverWarning(context, view);
  const replied =
    warned && (await context.chat.post(warned.channel, ranOutReply(view), { ts: warned.ts, broadcast: true }));
  if (warned && replied?.ok) {
    logSent(context, view, 'alert');
    // With no digest, the next round edits the warning into the alert.
    return recording({ ...upToDate, message: { ...warned, digest: '' } });
  }
  const sent = replied && !replied.ok && !replied.gone ? replied : await context.chat.post(audience.channel, message);
  if (!sent.ok) return sent;
  if (incident.endedAt === null || !delivery?.notifiedAt) logSent(context, view, 'alert');
  if (incident.endedAt !== null) logSent(context, view, 'resolved');
  return recording({ ...upToDate, message: { channel: sent.channel, ts: sent.ts, digest: digestOf(message) } });
}

async function reply(
  context: Context,
  view: IncidentView,
  parent: Posted,
  about: ThreadReply,
  isSummarised: boolean,
): Promise<Result> {
  const { kind } = about;
  const callsForAttention =
    ['relapse', 'reminder', 'unmuted', 'spread'].includes(kind) ||
    (kind === 'cause' && view.audience.mentions.length > 0);
  const change: Partial<Delivery> = {
    ...('number' in about && { lastUpdate: about.number }),
    ...(kind === 'cleared' && { cleared: true, mentioned: [], acknowledged: undefined }),
    ...(callsForAttention && calling(view)),
  };
  if (isSummarised) return recording({ ...change, summarised: true });
  const sent = await context.chat.post(parent.channel, replyMessage(view, about), {
    ts: parent.ts,
    broadcast: showsInChannel(view, about),
  });
  if (!sent.ok) return unlessGone(sent);
  logSent(context, view, kind === 'recovered' ? 'resolved' : 'update');
  return recording(change);
}

async function edit(context: Context, view: IncidentView, posted: Posted): Promise<Result> {
  const message = alertMessage(view);
  const sent = await context.chat.edit(posted.channel, posted.ts, message);
  if (!sent.ok) return unlessGone(sent);
  if (isFiring(view.incident)) logSent(context, view, 'update');
  return recording({ message: { ...posted, digest: digestOf(message) } });
}

async function notify(
  context: Context,
  view: IncidentView,
  notification: Notification,
  isSummarised: boolean,
): Promise<Result> {
  if (notification.kind === 'note') return recording(notification.delivery);
  const posted = view.delivery?.message;
  if (notification.kind === 'post' || !posted) return postAlert(context, view, isSummarised);
  return notification.kind === 'reply'
    ? reply(context, view, posted, notification.about, isSummarised)
    : edit(context, view, posted);
}

/** When the message or its thread could next need something, with no change to the incident. */
function nextLookAt({ incident, delivery, audience, fallbacks, quotas, now }: IncidentView): number | null {
  const { openedAt, clearedAt, endedAt } = incident;
  return earliestAfter(now, [
    reminderAt(incident, delivery, audience),
    clearedAt === null ? openedAt + CLIENTS_SEEN_MS : stepEndsAt(clearedAt, now),
    ...(endedAt === null ? audience.changesAt : []),
    ...(quotas.some(({ usage }) => usage?.source === 'google' && !isSpent(usage)) ? [now + USAGE_REFRESH_MS] : []),
    ...(fallbacks.length > 0 ? [openedAt + FALLBACK_FIRST_LOOK_MS, now + FALLBACK_REFRESH_MS] : []),
  ]);
}

export async function planChannel(
  context: Context,
  entry: OutboxEntry,
  incident: Incident,
): Promise<NextSend<OutboxEntry>> {
  const view = await viewOf(context, entry, incident);
  const notification = nextNotification(view, digestOf(alertMessage(view)));
  if (!notification) return { dueAt: nextLookAt(view) };
  const opensOrEnds =
    notification.kind === 'post' ||
    (notification.kind === 'reply' && ['recovered', 'relapse'].includes(notification.about.kind));
  const placement = opensOrEnds
    ? await place(context, view, notification.kind === 'post' && notification.reminds)
    : 'own';
  if (typeof placement === 'object') return { dueAt: placement.waitUntil };
  return { destination: entry.destination, send: () => notify(context, view, notification, placement === 'summary') };
}
