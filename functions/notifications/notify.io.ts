import { iso, MINUTE, SECOND, WEEK } from '../common/time.ts';
import { messageOf } from '../common/usage-error.ts';
import { failingSince, RELAPSE_WINDOW_MS, recoveryAt } from '../incidents/incident.ts';
import type { Incident, Watch } from '../incidents/model.ts';
import { nextUpkeepAt, upkeep } from '../incidents/upkeep.ts';
import type { JobOf } from '../jobs/job.ts';
import type { Context, Page } from '../jobs/runtime.ts';
import { toRecord } from '../store/records.ts';
import { mutesInForce } from '../store/store.ts';
import { audiencesOf } from './audience.ts';
import { digestOf, targetIds, tell } from './channel.io.ts';
import { deliver, type NextSend, type Result } from './deliver.io.ts';
import { alertMessage, titleOf } from './messages/alert.ts';
import { type IncidentView, subjectOf } from './messages/subject.ts';
import { duePage, nextNotification, reminderAt } from './notification.ts';
import { viewOf } from './view.io.ts';

const PAGER = 'the paging topic';
const FALLBACK_REFRESH_MS = 5 * MINUTE;
/** Time for the probe of a fallback that an opening asks for. */
const FALLBACK_FIRST_LOOK_MS = 25 * SECOND;
const MOST_PAGED_TARGETS = 50;

async function page(
  context: Context,
  { scope }: Watch,
  incident: Incident,
  state: Page['state'],
  send: (page: Page) => Promise<void>,
): Promise<Result<Watch>> {
  try {
    await send({
      state,
      incident: incident.id,
      title: `${titleOf(incident)}: ${subjectOf(scope)}`,
      cause: incident.cause,
      targets: targetIds({ fleet: context.fleet, scope, incident }).slice(0, MOST_PAGED_TARGETS),
      since: iso(failingSince(incident)),
      recoveryAt: state === 'opened' ? iso(recoveryAt(incident)) : null,
    });
  } catch (error) {
    return { ok: false, error: messageOf(error) };
  }
  return (watch) =>
    watch.incident?.id === incident.id
      ? { ...watch, incident: { ...watch.incident, paged: state === 'opened' ? incident.relapses : null } }
      : watch;
}

/** When this channel's message or thread could next need something, with no new evidence. */
function nextLookAt({ incident, audience, fallbacks, now }: IncidentView): (number | undefined)[] {
  const firstLook = incident.openedAt + FALLBACK_FIRST_LOOK_MS;
  return [
    reminderAt(incident, incident.deliveries[audience.channel], audience),
    audience.mute?.until,
    audience.clearAt,
    fallbacks.length === 0 ? undefined : now < firstLook ? firstLook : now + FALLBACK_REFRESH_MS,
  ];
}

async function planNotify(context: Context, stored: Watch, failed: ReadonlySet<string>): Promise<NextSend<Watch>> {
  const now = context.now();
  const watch = upkeep(stored, context.fleet, now);
  const { incident, scope } = watch;
  if (!incident) return { value: watch, dueAt: null };
  const audiences = audiencesOf(context.fleet, scope, incident, await mutesInForce(context.store, now), now);
  const { page: send } = context;
  const state = duePage(incident, audiences);
  if (send && state && !failed.has(PAGER)) {
    return { value: watch, task: { destination: PAGER, run: () => page(context, watch, incident, state, send) } };
  }
  const times = [nextUpkeepAt(incident, now)];
  for (const audience of audiences.filter(({ channel }) => !failed.has(channel))) {
    const view = await viewOf(context, watch, incident, audience);
    const telling = nextNotification(incident, audience, digestOf(alertMessage(view)), now);
    if (telling)
      return { value: watch, task: { destination: audience.channel, run: () => tell(context, view, telling) } };
    times.push(...nextLookAt(view));
  }
  // A channel that has refused it for a week never will take it.
  const keptMs = failed.size > 0 ? WEEK : RELAPSE_WINDOW_MS;
  if (incident.endedAt !== null && now >= incident.endedAt + keptMs) {
    await context.store.incidents.create(`${iso(incident.endedAt)} ${incident.id}`, {
      value: toRecord(scope, incident),
    });
    return { value: { ...watch, incident: null }, dueAt: null };
  }
  const upcoming = times.filter((at): at is number => at !== undefined && at > now);
  return { value: watch, dueAt: upcoming.length > 0 ? Math.min(...upcoming) : null };
}

/** Brings every channel concerned up to date with a scope's incident, and files the incident once it is over. */
export async function notify(context: Context, job: JobOf<'notify'>): Promise<void> {
  const item = await context.store.watches.open(job.scope);
  await deliver(context, job, item, (watch, failed) => planNotify(context, watch, failed));
}
