import { MINUTE } from '../common/time.ts';
import { familyOf } from '../detection/causes.ts';
import { isSetUp } from '../events/receivers.io.ts';
import type { JobOf } from '../jobs/job.ts';
import { type Context, followUp } from '../jobs/runtime.ts';
import { providerOf } from '../providers/provider.ts';
import { followedBy } from '../slack/blocks.ts';
import { mutesInForce } from '../store/store.ts';
import { kindOf, nameOf } from '../targets/fleet.ts';
import { TargetRow } from '../targets/row.io.ts';
import type { WatchedTarget } from '../targets/state.ts';
import { isRefusedForTheDay } from '../targets/state.ts';
import type { Quota } from '../usage/quota.ts';
import { readQuotas } from '../usage/usage.io.ts';
import { runsOutAt, type Usage } from '../usage/usage.ts';
import { isOpen, type Level, nextLevel, noWarning, type Warning } from '../usage/warning.ts';
import { muteOf } from './audience.ts';
import { deliver, type NextSend, type SendResult } from './deliver.io.ts';
import { linkBlocks, linksFor } from './messages/links.ts';
import type { IncidentView } from './messages/subject.ts';
import { type WarningView, warningMessage, warningReply } from './messages/warning.ts';
import { digestOf, type Posted } from './outbox.ts';
import { planWarningEvent } from './warning-event.io.ts';

// The one message that warns a target's channel before its daily quota runs out.

const REFRESH_MS = { forecast: 3 * MINUTE, share: 15 * MINUTE };

function levelFor(warning: Warning, { target, state }: WatchedTarget, usage: Usage | null, now: number): Level | null {
  return nextLevel(warning, { target, usage, isRefused: isRefusedForTheDay(state) }, now);
}

/** Has the target's warning looked at now, if new figures may have raised it. One that is open refreshes itself. */
export async function reviewWarning(context: Context, watched: WatchedTarget, usage: Usage | null): Promise<void> {
  const now = context.now();
  if (!usage || !levelFor(noWarning(), watched, usage, now)) return;
  const item = await context.store.warnings.open(watched.target.id);
  const isNews = await item.change((value) => {
    const told = value.day === usage.day.from ? value : noWarning();
    const isQueued =
      item.due !== null &&
      (item.due.at <= now ||
        item.due.stuckSince !== undefined ||
        (!told.message && item.due.at <= now + REFRESH_MS.forecast));
    return isQueued || levelFor(told, watched, usage, now) === told.level ? undefined : { value, dueAt: now };
  });
  if (isNews) await followUp(context, { kind: 'warn', target: watched.target.id });
}

function nextSend(
  context: Context,
  view: WarningView,
  isMuted: boolean,
): (() => Promise<SendResult<Warning>>) | undefined {
  const { target, warning, level, usage, now } = view;
  const { day, message: posted } = warning;
  const recording =
    (change: Partial<Warning>) =>
    (latest: Warning): Warning =>
      latest.day === day
        ? { ...latest, ...change }
        : { ...noWarning(day), leaseUntil: latest.leaseUntil, published: latest.published, ...change };
  const changed = level === warning.level ? {} : { level, changedAt: now };
  const logRaised = (): void =>
    context.log({ event: 'warning', channel: target.channel, targets: [target.id], runsOutAt: runsOutAt(usage) });
  const message = followedBy(warningMessage(view), linkBlocks(linksFor(context.fleet.config, [target])));
  const digest = digestOf(message);
  if (!posted) {
    if (isMuted || !isOpen(level)) return undefined;
    return async () => {
      const sent = await context.chat.post(target.channel, message);
      if (!sent.ok) return sent;
      logRaised();
      const { acknowledged, takenOverBy } = warning;
      return recording({
        ...changed,
        acknowledged,
        takenOverBy,
        message: { channel: sent.channel, ts: sent.ts, digest },
      });
    };
  }
  const isNews =
    level !== warning.level && (level === 'forecast' || (level === 'passed' && warning.level === 'forecast'));
  if (isNews && !isMuted)
    return async () => {
      const sent = await context.chat.post(posted.channel, warningReply(view), { ts: posted.ts, broadcast: true });
      if (!sent.ok) return sent.gone ? recording({ message: null }) : sent;
      if (level === 'forecast') logRaised();
      return recording(changed);
    };
  if (posted.digest === digest && level === warning.level) return undefined;
  return async () => {
    const sent = await context.chat.edit(posted.channel, posted.ts, message);
    if (!sent.ok) return sent.gone ? recording({ message: null }) : sent;
    return recording({ ...changed, message: { ...posted, digest } });
  };
}

async function plan(context: Context, row: TargetRow, stored: Warning): Promise<NextSend<Warning>> {
  const { target } = row;
  const [[quota], mutes] = await Promise.all([readQuotas(context, [row]), mutesInForce(context.store, context.now())]);
  const now = context.now();
  const day = providerOf(target).quotaDay(now);
  const common = { ...(quota as Quota), zone: context.fleet.config.timezone, now };
  const isMuted = ({ mute }: Warning): boolean =>
    target.notify === 'report' || (mute?.until ?? 0) > now || muteOf(mutes, target, undefined, now) !== undefined;
  const hasWebhook = target.notify !== 'report' && (await isSetUp(context, 'webhook'));
  const event = hasWebhook && planWarningEvent(context, { ...common, warning: stored }, isMuted(stored));
  if (event) return event;
  const isToday = stored.day === day.from;
  // Yesterday's message is closed before today can have one.
  const isUnclosed =
    !isToday && stored.message !== null && !stored.takenOverBy && (isOpen(stored.level) || stored.level === 'passed');
  const closing =
    isUnclosed && nextSend(context, { ...common, usage: null, warning: stored, level: 'passed' }, isMuted(stored));
  if (closing) return { destination: target.channel, send: closing };
  // A quota that was raised after it ran out gets a message of its own if it is running out again.
  const isRaised = stored.level === 'spent' && levelFor(stored, row, common.usage, now) === 'forecast';
  const warning = isToday && !isRaised ? stored : noWarning(day.from);
  const level = warning.takenOverBy ? null : levelFor(warning, row, common.usage, now);
  const scarceUntil = level === 'forecast' ? day.until : undefined;
  await row.change(({ state }) => (state.scarceUntil === scarceUntil ? undefined : { ...state, scarceUntil }));
  const send = level && nextSend(context, { ...common, warning, level }, isMuted(warning));
  if (send) return { destination: target.channel, send };
  const watched = [level, hasWebhook ? (stored.published?.level ?? null) : null].find(isOpen);
  return { dueAt: watched ? Math.min(day.until, now + REFRESH_MS[warning.message ? watched : 'forecast']) : null };
}

/** Brings a target's warning up to date with its usage. */
export async function warn(context: Context, job: JobOf<'warn'>): Promise<void> {
  const target = context.fleet.target(job.target);
  await deliver(context, job, await context.store.warnings.open(job.target), async (stored) =>
    target ? plan(context, await TargetRow.open(context, target), stored) : { dueAt: null },
  );
}

/** The message that warned of this spent quota, which from now on is the incident's and no longer the warning's. */
export async function takeOverWarning(
  context: Context,
  { incident, audience, fleet }: IncidentView,
): Promise<Posted | undefined> {
  const target = kindOf(incident.scope) === 'target' ? fleet.target(nameOf(incident.scope)) : undefined;
  if (target?.channel !== audience.channel || familyOf(incident.diagnosis.cause) !== 'daily') return undefined;
  const item = await context.store.warnings.open(target.id);
  await item.change((value) => {
    // An alert never waits for an edit of the warning that is under way.
    const isFree = value.message && !value.takenOverBy && value.leaseUntil <= context.now();
    const isOfToday = value.day === providerOf(target).quotaDay(incident.diagnosis.reply.at).from;
    return isFree && isOfToday ? { value: { ...value, level: 'spent', takenOverBy: incident.id } } : undefined;
  });
  return (item.value.takenOverBy === incident.id && item.value.message) || undefined;
}
