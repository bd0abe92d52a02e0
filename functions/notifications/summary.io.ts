import { groupBy } from '../common/lists.ts';
import { recoveryAt } from '../detection/diagnosis.ts';
import { lastUpdateNumber } from '../incidents/incident.ts';
import type { JobOf } from '../jobs/job.ts';
import { type Context, followUp } from '../jobs/runtime.ts';
import { deliver, type NextSend, type SendResult } from './deliver.io.ts';
import {
  admit,
  type ChannelState,
  type Direction,
  GATHER_MS,
  isStale,
  mentionsIn,
  type Placement,
  type Summary,
} from './grouping.ts';
import { adviceFor, titleOf } from './messages/diagnosis.ts';
import type { IncidentView } from './messages/subject.ts';
import { targetIds } from './messages/subject.ts';
import { callMessage, REPLACED_SUMMARY, summaryMessage } from './messages/summary.ts';

const MOST_TARGETS_IN_ENTRY = 5;
const DIRECTIONS: Direction[] = ['failing', 'recovered'];

/** Counts an opening or a recovery against its channel, and says where it goes. A summary takes it on at once. */
export async function place(
  context: Context,
  { fleet, incident, audience, delivery }: IncidentView,
  reminds = false,
): Promise<Placement> {
  const { channel, mentions } = audience;
  const { scope, diagnosis } = incident;
  const ended = incident.endedAt !== null;
  const event = {
    key: `${incident.id} ${lastUpdateNumber(incident)} ${delivery?.notifiedAt ?? 0}`,
    entry: {
      scope,
      ended,
      reminds,
      cause: diagnosis.cause,
      recoveryAt: recoveryAt(diagnosis),
      title: titleOf(diagnosis),
      advice: adviceFor(diagnosis)[0],
      targets: targetIds(fleet, incident).slice(0, MOST_TARGETS_IN_ENTRY),
    },
    mentions: ended ? [] : mentions,
    pages: audience.targets.some(({ notify }) => notify === 'page'),
  };
  const item = await context.store.channels.open(channel);
  let placement: Placement = 'own';
  let sendAt: number | null = null;
  await item.change((before) => {
    const after = admit(before, event, context.now());
    placement = after.placement;
    sendAt = !item.due && Object.values(after.channel.summaries).some(isStale) ? context.now() + GATHER_MS : null;
    return after.channel === before ? undefined : { value: after.channel, dueAt: sendAt ?? undefined };
  });
  await followUp(context, { kind: 'summary', channel }, sendAt);
  return placement;
}

function logEntries(context: Context, channel: string, summary: Summary): void {
  const fresh = summary.entries.filter(({ version }) => version > summary.shown.version);
  [...groupBy(fresh, ({ cause, ended }) => (ended ? 'ended' : cause)).values()].forEach((entries, index) => {
    const [{ cause, ended, recoveryAt: at }] = entries as [Summary['entries'][number]];
    const targets = entries.flatMap((entry) => entry.targets);
    const event = index === 0 && !summary.message ? 'alert' : 'update';
    context.log(ended ? { event: 'resolved', channel, targets } : { event, channel, targets, cause, recoveryAt: at });
  });
}

async function show(
  context: Context,
  channel: string,
  direction: Direction,
  summary: Summary,
): Promise<SendResult<ChannelState>> {
  const recording =
    (change: Partial<Summary>) =>
    (state: ChannelState): ChannelState => {
      const latest = state.summaries[direction];
      return latest?.startedAt === summary.startedAt
        ? { ...state, summaries: { ...state.summaries, [direction]: { ...latest, ...change } } }
        : state;
    };
  const { message: posted, shown, calls, version } = summary;
  const unmentioned = mentionsIn(calls.filter((call) => !shown.calls.includes(call)));
  if (posted && unmentioned.length > 0) {
    // A mention that an edit adds notifies nobody.
    const call = callMessage(summary, unmentioned);
    const sent = await context.chat.post(posted.channel, call, { ts: posted.ts, broadcast: false });
    if (!sent.ok) return sent.gone ? recording({ message: null }) : sent;
    return recording({ shown: { ...shown, calls } });
  }
  if (posted && summary.replaces && shown.version === version) {
    const sent = await context.chat.edit(summary.replaces.channel, summary.replaces.ts, REPLACED_SUMMARY);
    return sent.ok || sent.gone ? recording({ replaces: undefined }) : sent;
  }
  const message = summaryMessage(summary, direction, channel, context.fleet.config.timezone);
  const sent = posted
    ? await context.chat.edit(posted.channel, posted.ts, message)
    : await context.chat.post(channel, message);
  if (!sent.ok) return sent.gone && posted ? recording({ message: null }) : sent;
  logEntries(context, channel, summary);
  return recording({
    message: posted ?? { channel: sent.channel, ts: sent.ts, digest: '' },
    shown: { version, calls },
  });
}

export async function summarise(context: Context, job: JobOf<'summary'>): Promise<void> {
  const { channel } = job;
  const shownNow = new Set<Direction>();
  await deliver(
    context,
    job,
    await context.store.channels.open(channel),
    async (value): Promise<NextSend<ChannelState>> => {
      const stale = DIRECTIONS.filter((direction) => isStale(value.summaries[direction]));
      const direction = stale.find((candidate) => !shownNow.has(candidate));
      const summary = direction && value.summaries[direction];
      if (!summary) return { dueAt: stale.length > 0 ? context.now() + GATHER_MS : null };
      const send = (): Promise<SendResult<ChannelState>> => {
        shownNow.add(direction);
        return show(context, channel, direction, summary);
      };
      return { destination: channel, send };
    },
  );
}
