import { HOUR } from '../common/time.ts';
import { counted } from '../common/words.ts';
import { type Incident, isHitNow } from '../incidents/incident.ts';
import type { Asker, JobOf } from '../jobs/job.ts';
import { type Context, followUp } from '../jobs/runtime.ts';
import { affectedTargets } from '../notifications/audience.ts';
import { subjectOf } from '../notifications/messages/subject.ts';
import { amendEntry } from '../notifications/outbox.io.ts';
import { type Delivery, entryId } from '../notifications/outbox.ts';
import { type ActionId, type Message, say } from '../slack/blocks.ts';
import { mention } from '../slack/text.ts';
import { finishUpgrade } from '../store/format-1/finish.io.ts';
import { readIncidents } from '../store/store.ts';
import type { Scope } from '../targets/fleet.ts';
import type { Warning } from '../usage/warning.ts';
import { isOpen } from '../usage/warning.ts';
import { answering } from './answer.io.ts';
import { queueCheck } from './check.io.ts';
import { answerUsage } from './command.io.ts';
import { muteMessage } from './messages/target.ts';

type Handler = (context: Context, value: string, asker: Asker) => Promise<Message | undefined>;

/** One incident's message in one channel. A click speaks for that channel alone. */
interface Alert {
  channel: string;
  scope: Scope;
}

const MUTE_MS = 2 * HOUR;
const MOST_CHECKED = 3;
const GONE = 'That is no longer in the monitor’s config.';
const OVER = 'That incident is over.';

function onAlert(act: (context: Context, alert: Alert, asker: Asker) => Promise<Message | undefined>): Handler {
  return async (context, value, asker) => {
    const [, channel = '', scope] = /^(\S+) ((?:target|project|account|model|endpoint):.+)$/.exec(value) ?? [];
    return scope && context.fleet.within(scope as Scope).length > 0
      ? act(context, { channel, scope: scope as Scope }, asker)
      : say(GONE);
  };
}

/** Gives the channel's delivery as changed, unless the incident is over. */
async function amend(
  context: Context,
  { channel, scope }: Alert,
  change: (delivery: Delivery, incident: Incident) => Delivery,
): Promise<Delivery | undefined> {
  const { store } = context;
  const row = await store.scopes.open(scope);
  await finishUpgrade(context, row);
  const { incident } = row.value;
  if (!incident || incident.endedAt !== null) return undefined;
  const item = await store.outbox.open(entryId(incident.id, channel));
  const changed = await amendEntry(context, item, (entry) =>
    entry.delivery ? { ...entry, delivery: change(entry.delivery, incident) } : undefined,
  );
  return (changed && item.value.delivery) || undefined;
}

async function acknowledge(context: Context, alert: Alert, by: string): Promise<string | undefined> {
  const acknowledged = { by, at: context.now() };
  return (
    await amend(context, alert, (delivery) => ({ ...delivery, acknowledged: delivery.acknowledged ?? acknowledged }))
  )?.acknowledged?.by;
}

async function acknowledgeSummary(context: Context, channel: string, { user }: Asker): Promise<Message> {
  let count = 0;
  // The outbox, not the summary, says which: it may have been too large to list them all.
  for (const { id, scope } of await readIncidents(context.store)) {
    const { delivery } = await context.store.outbox.read(entryId(id, channel));
    if (delivery?.summarised && (await acknowledge(context, { channel, scope }, user))) count++;
  }
  const item = await context.store.channels.open(channel);
  await item.change((state) => {
    const { failing } = state.summaries;
    const acknowledged = failing && { ...failing, acknowledgedBy: user, version: failing.version + 1 };
    return (
      acknowledged && {
        value: { ...state, summaries: { ...state.summaries, failing: acknowledged } },
        dueAt: context.now(),
      }
    );
  });
  await followUp(context, { kind: 'summary', channel });
  return say(`Acknowledged ${counted(count, 'open incident')}. There will be no more reminders of them.`);
}

function onWarning(change: (user: string, now: number) => Partial<Warning>, done: string): Handler {
  return async (context, target, { user }) => {
    const item = await context.store.warnings.open(target);
    const now = context.now();
    const changed = await item.change((value) =>
      isOpen(value.level) ? { value: { ...value, ...change(user, now) }, dueAt: now } : undefined,
    );
    if (changed) await followUp(context, { kind: 'warn', target });
    return say(changed ? done : 'That warning is over.');
  };
}

const HANDLERS: Record<ActionId, Handler> = {
  check: onAlert(async (context, { channel, scope }, asker) => {
    const { incident } = await context.store.scopes.read(scope);
    const failing = context.fleet.within(scope).filter(({ id }) => incident && isHitNow(incident, id));
    const own = [failing, context.fleet.within(scope)].map((targets) =>
      targets.filter((target) => target.channel === channel),
    );
    const targets = own.find(({ length }) => length > 0) ?? context.fleet.within(scope);
    return queueCheck(
      context,
      asker,
      targets.slice(0, MOST_CHECKED).map(({ id }) => id),
    );
  }),
  spend: async (context, target, asker) =>
    context.fleet.target(target) ? queueCheck(context, asker, [target], true) : say(GONE),
  mute: onAlert(async (context, alert, { user }) => {
    const mute = { by: user, until: context.now() + MUTE_MS, reason: '' };
    const muted = await amend(context, alert, (delivery, incident) => {
      const own = affectedTargets(context.fleet, incident).filter(({ channel }) => channel === alert.channel);
      return {
        ...delivery,
        mute: { ...mute, cause: incident.diagnosis.reply.cause, targets: own.map(({ id }) => id) },
      };
    });
    return muted ? muteMessage(subjectOf(alert.scope), mute, context.fleet.config.timezone) : say(OVER);
  }),
  acknowledge: onAlert(async (context, alert, { user }) => {
    const by = await acknowledge(context, alert, user);
    return say(by ? `Acknowledged by ${mention(by)}. There will be no more reminders here.` : OVER);
  }),
  acknowledge_all: acknowledgeSummary,
  usage: async (context, id) =>
    context.fleet.target(id) ? answerUsage(context, context.fleet.known([id])) : say(GONE),
  acknowledge_warning: onWarning(
    (by, at) => ({ acknowledged: { by, at } }),
    'Acknowledged. This warning will mention nobody again today.',
  ),
  mute_warning: onWarning(
    (by, now) => ({ mute: { by, until: now + MUTE_MS, reason: '' } }),
    '🔕 The warning is muted for 2 hours. If the quota does run out, that is still announced.',
  ),
};

export async function click(context: Context, { asker, action, value }: JobOf<'click'>): Promise<void> {
  await answering(context, asker, () => HANDLERS[action](context, value, asker));
}
