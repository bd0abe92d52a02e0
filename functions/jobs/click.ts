import type { Scope } from '../core/fleet.ts';
import { HOUR } from '../core/time.ts';
import { openIncident } from '../core/watch/incident.ts';
import { type ActionId, type Message, say } from '../messages/blocks.ts';
import { counted, mention } from '../messages/text.ts';
import { answering } from './answer.ts';
import { queueCheck } from './check.ts';
import type { Asker, JobOf } from './job.ts';
import { setMute } from './mute.ts';
import { type Context, followUp } from './runtime.ts';

type Handler = (context: Context, value: string, asker: Asker) => Promise<Message | undefined>;

const MUTE_MS = 2 * HOUR;
const MOST_CHECKED = 3;
const GONE = 'That is no longer in the monitor’s config.';

/** Gives who has acknowledged the open incident, if there is one. */
async function acknowledge(context: Context, scope: Scope, by: string): Promise<string | undefined> {
  const item = await context.store.watches.open(scope);
  const changed = await item.change((watch) => {
    const incident = openIncident(watch);
    if (!incident || incident.acknowledged) return undefined;
    const at = context.now();
    return { value: { ...watch, incident: { ...incident, acknowledged: { by, at } } }, dueAt: at };
  });
  if (changed) await followUp(context, { kind: 'notify', scope });
  return openIncident(item.value)?.acknowledged?.by;
}

function covers({ fleet }: Context, value: string): value is Scope {
  return /^(target|project|account|model|endpoint):/.test(value) && fleet.within(value as Scope).length > 0;
}

const HANDLERS: Record<ActionId, Handler> = {
  check: async (context, scope, asker) => {
    if (!covers(context, scope)) return say(GONE);
    const failing = context.fleet.known(Object.keys((await context.store.watches.read(scope)).trails));
    const targets = failing.length > 0 ? failing : context.fleet.within(scope);
    return queueCheck(
      context,
      asker,
      targets.slice(0, MOST_CHECKED).map(({ id }) => id),
    );
  },

  spend: async (context, target, asker) =>
    context.fleet.target(target) ? queueCheck(context, asker, [target], true) : say(GONE),

  mute: async (context, scope, { user }) =>
    covers(context, scope) ? setMute(context, scope, user, MUTE_MS) : say(GONE),

  acknowledge: async (context, scope, { user }) => {
    const by = covers(context, scope) ? await acknowledge(context, scope, user) : undefined;
    return say(by ? `Acknowledged by ${mention(by)}. There will be no more reminders.` : 'That incident is over.');
  },

  acknowledge_all: async (context, channel, { user }) => {
    let count = 0;
    // The watches, not the summary, say which: it may have been too large to list them all.
    for (const { scope, incident } of (await context.store.watches.all()).values()) {
      if (incident?.deliveries[channel]?.summarised && (await acknowledge(context, scope, user))) count++;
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
  },
};

export async function click(context: Context, { asker, action, value }: JobOf<'click'>): Promise<void> {
  await answering(context, asker, () => HANDLERS[action](context, value, asker));
}
