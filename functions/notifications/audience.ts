import { groupBy, unique } from '../common/lists.ts';
import { MINUTE } from '../common/time.ts';
import { isNoisy } from '../detection/causes.ts';
import { callsForPerson } from '../detection/diagnosis.ts';
import { TOPIC } from '../events/event.ts';
import { type Incident, targetsOf } from '../incidents/incident.ts';
import { coversAll, type Fleet, scopeOf, type Target } from '../targets/fleet.ts';
import type { Delivery, Mute } from './outbox.ts';

/** The mutes in force that people have typed, by scope. */
export type Mutes = Map<string, Mute>;

/** One channel's stake in an incident. */
export interface Audience {
  channel: string;
  targets: Target[];
  /** Those of them that have not been clear for long, the paged ones first. */
  failing: Target[];
  /** Set when all that the channel cares about is muted; of several mutes, the first to end. */
  mute: Mute | undefined;
  /** When its own targets count as clear of a spell that goes on for others. */
  clearAt: number | undefined;
  /** A failing target of it has `notify: page`, and is not muted. */
  pages: boolean;
  mentions: string[];
  /** When time alone changes any of this. */
  changesAt: number[];
}

/** A few passes in a partial outage are luck, so a target must have stayed clear for this long. */
const STAYS_CLEAR_MS = 15 * MINUTE;

/** The button's mute, unless the incident has since turned into a fault that is more than noise. */
export function buttonMute(incident: Incident, delivery: Delivery | null): Delivery['mute'] {
  const { cause } = incident.diagnosis.reply;
  return delivery?.mute?.cause === cause || isNoisy(cause) ? delivery?.mute : undefined;
}

/** The longest of the mutes that people have typed for a target, or set from an alert's button. */
export function muteOf(mutes: Mutes, target: Target, clicked: Delivery['mute'], now: number): Mute | undefined {
  const typed = (['target', 'project', 'model'] as const).flatMap((kind) => mutes.get(scopeOf(target, kind)) ?? []);
  const holds = clicked && clicked.until > now && clicked.targets.includes(target.id);
  return [...typed, ...(holds ? [clicked] : [])].toSorted((a, b) => b.until - a.until)[0];
}

export function affectedTargets(fleet: Fleet, incident: Incident): Target[] {
  const { scope, overflow } = incident;
  return coversAll(scope) || overflow ? fleet.within(scope) : fleet.known(targetsOf(incident));
}

export function alertedTargets(fleet: Fleet, incident: Incident): Target[] {
  return affectedTargets(fleet, incident).filter(({ notify }) => notify !== 'report');
}

export function destinationsOf(fleet: Fleet, incident: Incident): string[] {
  const targets = alertedTargets(fleet, incident);
  return unique([
    ...(targets.some(({ notify }) => notify === 'page') ? [TOPIC, 'pagerduty'] : []),
    ...targets.map(({ channel }) => channel),
    ...(targets.length > 0 ? ['webhook'] : []),
  ]);
}

/** For each target that has left a shared incident which others are still in, when it counts as clear. */
export function clearTimes({ scope, outages, clearedAt }: Incident): Map<string, number> {
  const isShared = clearedAt === null && !coversAll(scope) && !scope.startsWith('target:');
  const byTarget = [...groupBy(isShared ? outages : [], ({ target }) => target)];
  const endOf = ({ until }: { until: number | null }): number => until ?? Number.POSITIVE_INFINITY;
  return new Map(byTarget.map(([target, own]) => [target, Math.max(...own.map(endOf)) + STAYS_CLEAR_MS]));
}

export function audienceOf(
  fleet: Fleet,
  incident: Incident,
  { channel, delivery }: { channel: string; delivery: Delivery | null },
  mutes: Mutes,
  now: number,
): Audience {
  const targets = alertedTargets(fleet, incident).filter((target) => target.channel === channel);
  const cleared = clearTimes(incident);
  const clearAt = ({ id }: Target): number => cleared.get(id) ?? Number.POSITIVE_INFINITY;
  const muteFor = (target: Target): Mute | undefined => muteOf(mutes, target, buttonMute(incident, delivery), now);
  const failing = targets.filter((target) => clearAt(target) > now);
  const heard = failing.filter((target) => !muteFor(target));
  const inForce = targets.flatMap((target) => muteFor(target) ?? []).toSorted((a, b) => a.until - b.until);
  const mentioned = heard.filter(({ notify }) => notify === 'page' || callsForPerson(incident.diagnosis));
  const lastClearAt = Math.max(...targets.map(clearAt));
  return {
    channel,
    targets,
    failing: failing.toSorted((a, b) => Number(b.notify === 'page') - Number(a.notify === 'page')),
    clearAt: Number.isFinite(lastClearAt) ? lastClearAt : undefined,
    mute: inForce.length === targets.length || (failing.length > 0 && heard.length === 0) ? inForce[0] : undefined,
    pages: heard.some(({ notify }) => notify === 'page'),
    // A page with nobody named would wake nobody.
    mentions: unique(mentioned.flatMap(({ mention, notify }) => mention ?? (notify === 'page' ? 'channel' : []))),
    changesAt: [...inForce.map(({ until }) => until), ...targets.map(clearAt).filter(Number.isFinite)],
  };
}
