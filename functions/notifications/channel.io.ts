import { createHash } from 'node:crypto';
import { unique } from '../common/lists.ts';
import { lastNoticeNumber, lastSpan, recoveryAt } from '../incidents/incident.ts';
import type { Delivery, Posted, Watch } from '../incidents/model.ts';
import type { Context } from '../jobs/runtime.ts';
import type { Message } from '../slack/blocks.ts';
import { affectedTargets } from './audience.ts';
import type { Refusal, Result } from './deliver.io.ts';
import { alertMessage } from './messages/alert.ts';
import type { IncidentView } from './messages/subject.ts';
import { replyMessage, showsInChannel } from './messages/thread.ts';
import type { News, Notification } from './notification.ts';
import { joinsSummary } from './summary.io.ts';

// The sends that tell one channel about one incident.

export function digestOf({ text, blocks }: Message): string {
  return createHash('sha256')
    .update(JSON.stringify([text, blocks]))
    .digest('base64')
    .slice(0, 12);
}

export function targetIds({ fleet, scope, incident }: Pick<IncidentView, 'fleet' | 'scope' | 'incident'>): string[] {
  const affected = affectedTargets(fleet, scope, incident).map(({ id }) => id);
  return affected.length > 0 ? affected : lastSpan(incident).targets;
}

function recording({ incident, audience }: IncidentView, change: Partial<Delivery>): (watch: Watch) => Watch {
  return (watch) => {
    if (watch.incident?.id !== incident.id) return watch;
    const { deliveries } = watch.incident;
    const delivery = { message: null, told: 0, toldAt: 0, ...deliveries[audience.channel], ...change };
    return { ...watch, incident: { ...watch.incident, deliveries: { ...deliveries, [audience.channel]: delivery } } };
  };
}

function logTold(context: Context, view: IncidentView, event: 'alert' | 'update' | 'resolved'): void {
  const { incident, audience } = view;
  const common = { channel: audience.channel, targets: targetIds(view) };
  context.log(
    event === 'resolved'
      ? { event, ...common }
      : { event, ...common, cause: incident.cause, recoveryAt: recoveryAt(incident) },
  );
}

/** Forgetting a message that is gone makes the next round post a new one. */
function unlessGone(view: IncidentView, refusal: Refusal): Result<Watch> {
  return refusal.gone ? recording(view, { message: null, summarised: false }) : refusal;
}

function mentioning({ incident, audience }: IncidentView): Partial<Delivery> {
  const before = incident.deliveries[audience.channel]?.mentioned ?? [];
  const mentioned = unique([...before, ...audience.mentions]);
  // Whoever acknowledged it did not speak for people who had not been called yet.
  return { mentioned, cleared: false, ...(mentioned.length > before.length && { acknowledged: undefined }) };
}

async function postAlert(context: Context, view: IncidentView, reminds = false): Promise<Result<Watch>> {
  const { incident, audience, now } = view;
  const upToDate = { told: lastNoticeNumber(incident), toldAt: now, held: false, ...mentioning(view) };
  if (await joinsSummary(context, view, targetIds(view), reminds))
    return recording(view, { ...upToDate, summarised: true });
  const message = alertMessage(view);
  const sent = await context.chat.post(audience.channel, message);
  if (!sent.ok) return sent;
  if (incident.endedAt === null || !incident.deliveries[audience.channel]?.toldAt) logTold(context, view, 'alert');
  if (incident.endedAt !== null) logTold(context, view, 'resolved');
  return recording(view, { ...upToDate, message: { channel: sent.channel, ts: sent.ts, digest: digestOf(message) } });
}

async function reply(context: Context, view: IncidentView, parent: Posted, news: News): Promise<Result<Watch>> {
  const callsForAttention =
    ['relapse', 'reminder', 'unmuted', 'spread'].includes(news.kind) ||
    (news.kind === 'cause' && view.audience.mentions.length > 0);
  const told: Partial<Delivery> = {
    ...('number' in news && { told: news.number }),
    ...(news.kind === 'cleared' && { cleared: true, mentioned: [], acknowledged: undefined }),
    ...(callsForAttention && { toldAt: view.now, held: false, ...mentioning(view) }),
  };
  const opensOrEnds = news.kind === 'recovered' || news.kind === 'relapse';
  if (opensOrEnds && (await joinsSummary(context, view, targetIds(view))))
    return recording(view, { ...told, summarised: true });
  const thread = { ts: parent.ts, broadcast: showsInChannel(view, news) };
  const sent = await context.chat.post(parent.channel, replyMessage(view, news), thread);
  if (!sent.ok) return unlessGone(view, sent);
  logTold(context, view, news.kind === 'recovered' ? 'resolved' : 'update');
  return recording(view, told);
}

async function edit(context: Context, view: IncidentView, posted: Posted): Promise<Result<Watch>> {
  const message = alertMessage(view);
  const sent = await context.chat.edit(posted.channel, posted.ts, message);
  if (!sent.ok) return unlessGone(view, sent);
  if (view.incident.endedAt === null) logTold(context, view, 'update');
  return recording(view, { message: { ...posted, digest: digestOf(message) } });
}

export async function tell(context: Context, view: IncidentView, telling: Notification): Promise<Result<Watch>> {
  if (telling.kind === 'note') return recording(view, telling.delivery);
  const posted = view.incident.deliveries[view.audience.channel]?.message;
  if (telling.kind === 'post' || !posted) return postAlert(context, view, telling.kind === 'post' && telling.reminds);
  return telling.kind === 'reply' ? reply(context, view, posted, telling.news) : edit(context, view, posted);
}
