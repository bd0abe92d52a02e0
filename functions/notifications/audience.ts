import { groupBy, unique } from '../common/lists.ts';
import { MINUTE } from '../common/time.ts';
import { needsPerson } from '../detection/causes.ts';
import { lastSpan, targetsOf } from '../incidents/incident.ts';
import type { Incident, Mute } from '../incidents/model.ts';
import { coversAll, type Fleet, NO_CHANNEL, type Scope, scopeOf, type Target } from '../targets/fleet.ts';

/** The mutes in force. */
export type Mutes = Map<string, Mute>;

/** One channel's stake in an incident. */
export interface Audience {
  channel: string;
  /** Set when all that the channel cares about is muted; of several mutes, the first to end. */
  mute: Mute | undefined;
  /** When its own targets count as clear of a spell that goes on for others. */
  clearAt: number | undefined;
  /** A failing target of it has `notify: page`; `pages`, that such a target is not muted. */
  mayPage: boolean;
  pages: boolean;
  mentions: string[];
}

/** The longest of the mutes that people have typed for a target, or set from its incident's button. */
export function muteOf(mutes: Mutes, target: Target, incident: Incident | null, now: number): Mute | undefined {
  const typed = (['target', 'project', 'model'] as const).flatMap((kind) => mutes.get(scopeOf(target, kind)) ?? []);
  const clicked = incident?.deliveries[target.channel]?.mute;
  const holds = clicked && clicked.until > now && clicked.targets.includes(target.id);
  return [...typed, ...(holds ? [clicked] : [])].toSorted((a, b) => b.until - a.until)[0];
}

export function affectedTargets(fleet: Fleet, scope: Scope, incident: Incident): Target[] {
  return coversAll(scope) || incident.overflow ? fleet.within(scope) : fleet.known(targetsOf(incident));
}

/** A few passes in a partial outage are luck, so a target must have stayed clear for this long. */
const STAYS_CLEAR_MS = 15 * MINUTE;

function clearTimeOf(scope: Scope, incident: Incident, targetId: string): number {
  const isShared = incident.endedAt === null && !coversAll(scope);
  const until = isShared ? lastSpan(incident).partly?.[targetId]?.until : undefined;
  return (until ?? Number.POSITIVE_INFINITY) + STAYS_CLEAR_MS;
}

export function audiencesOf(fleet: Fleet, scope: Scope, incident: Incident, mutes: Mutes, now: number): Audience[] {
  const alerted = affectedTargets(fleet, scope, incident).filter(({ notify }) => notify !== 'report');
  const byChannel = groupBy(alerted, ({ channel }) => channel);
  // A channel that heard it begin hears it end, even if the config has moved on.
  const heardBefore = Object.keys(incident.deliveries).filter((channel) => channel !== NO_CHANNEL);
  return unique([...byChannel.keys(), ...heardBefore]).map((channel) => {
    const targets = byChannel.get(channel) ?? [];
    const clearTimes = targets.map(({ id }) => clearTimeOf(scope, incident, id));
    const failing = targets.filter((_, index) => (clearTimes[index] ?? 0) > now);
    const heard = failing.filter((target) => !muteOf(mutes, target, incident, now));
    const inForce = targets.flatMap((target) => muteOf(mutes, target, incident, now) ?? []);
    const mentioned = heard.filter(({ notify }) => notify === 'page' || needsPerson(incident.cause));
    return {
      channel,
      clearAt: clearTimes.length > 0 && clearTimes.every(Number.isFinite) ? Math.max(...clearTimes) : undefined,
      mayPage: failing.some(({ notify }) => notify === 'page'),
      mute:
        inForce.length === targets.length || (failing.length > 0 && heard.length === 0)
          ? inForce.toSorted((a, b) => a.until - b.until)[0]
          : undefined,
      pages: heard.some(({ notify }) => notify === 'page'),
      // A page with nobody named would wake nobody.
      mentions: unique(mentioned.flatMap(({ mention, notify }) => mention ?? (notify === 'page' ? 'channel' : []))),
    };
  });
}
