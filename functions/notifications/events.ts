import { unique } from '../common/lists.ts';
import { iso } from '../common/time.ts';
import { recoveryAt } from '../detection/diagnosis.ts';
import type { IncidentEvent, IncidentFacts } from '../events/event.ts';
import { failingSince, type Incident, isFiring, lastUpdateNumber, type ThreadUpdate } from '../incidents/incident.ts';
import type { Fleet } from '../targets/fleet.ts';
import { type Audience, alertedTargets, clearTimes } from './audience.ts';
import { titleOf } from './messages/diagnosis.ts';
import { linksFor } from './messages/links.ts';
import { subjectOf, targetIds } from './messages/subject.ts';
import type { OutboxEntry } from './outbox.ts';

// What the paging services and the webhook have yet to hear of an incident.

/** The next event, if any, and what its entry must then record. */
export interface NextEvent {
  type?: IncidentEvent['type'];
  change?: ThreadUpdate['kind'] | 'spread' | 'removed';
  record: Partial<OutboxEntry>;
}

const MOST_TARGETS = 50;
const NOTHING_PUBLISHED: NonNullable<OutboxEntry['published']> = { count: 0, lastUpdate: 0, targets: [] };

export function factsOf(fleet: Fleet, incident: Incident): IncidentFacts {
  const { id, diagnosis, scope } = incident;
  return {
    incident: id,
    title: `${titleOf(diagnosis)}: ${subjectOf(scope)}`,
    cause: diagnosis.cause,
    targets: targetIds(fleet, incident).slice(0, MOST_TARGETS),
    since: iso(failingSince(incident)),
    recoveryAt: isFiring(incident) ? iso(recoveryAt(diagnosis)) : null,
    links: linksFor(fleet.config, alertedTargets(fleet, incident)),
  };
}

/** A page ends when the incident does, or when all the targets that it was for are clear, whatever their `notify` is by then. */
export function nextPage(
  entry: OutboxEntry,
  incident: Incident,
  audiences: Audience[],
  now: number,
): NextEvent | undefined {
  const { paged, owesOpening, published = NOTHING_PUBLISHED } = entry;
  const failing = audiences.flatMap((audience) => audience.failing.filter(({ notify }) => notify === 'page'));
  const count = published.count + 1;
  if (!paged) {
    const opens = (isFiring(incident) || owesOpening) && audiences.some(({ pages }) => pages);
    const record = {
      paged: true,
      owesOpening: undefined,
      published: { ...published, count, targets: failing.map(({ id }) => id) },
    };
    if (opens) return { type: 'incident.opened', record };
    return owesOpening ? { record: { owesOpening: undefined } } : undefined;
  }
  const all = audiences.flatMap((audience) => audience.targets.filter(({ notify }) => notify === 'page'));
  const targets = unique([...published.targets, ...all.map(({ id }) => id)]);
  const clearAt = clearTimes(incident);
  const areClear = targets.length > 0 && targets.every((id) => (clearAt.get(id) ?? Number.POSITIVE_INFINITY) <= now);
  if (incident.endedAt !== null || areClear)
    return {
      type: 'incident.recovered',
      record: { paged: false, owesOpening: undefined, published: { ...published, count, targets: [] } },
    };
  return targets.length > published.targets.length ? { record: { published: { ...published, targets } } } : undefined;
}

/** The webhook hears the opening, each update of the thread, and any spread to more targets. */
export function nextForWebhook({ published }: OutboxEntry, incident: Incident, fleet: Fleet): NextEvent | undefined {
  const { count, lastUpdate, targets: known } = published ?? NOTHING_PUBLISHED;
  const targets = targetIds(fleet, incident).slice(0, MOST_TARGETS);
  const recording = (number = lastUpdate): NextEvent['record'] => ({
    published: { count: count + 1, lastUpdate: number, targets },
  });
  // The opening tells of the incident as it stands, so only a recovery is still to follow.
  if (!published)
    return {
      type: 'incident.opened',
      record: { ...recording(lastUpdateNumber(incident) - Number(incident.endedAt !== null)), owesOpening: undefined },
    };
  const update = incident.updates.find(({ number }) => number > lastUpdate);
  if (update?.kind === 'recovered')
    return {
      type: 'incident.recovered',
      change: incident.ending === 'removed' ? 'removed' : undefined,
      record: recording(update.number),
    };
  if (update)
    return {
      type: update.kind === 'relapse' ? 'incident.opened' : 'incident.changed',
      change: update.kind,
      record: recording(update.number),
    };
  const hasSpread = isFiring(incident) && targets.some((id) => !known.includes(id));
  return hasSpread ? { type: 'incident.changed', change: 'spread', record: recording() } : undefined;
}
