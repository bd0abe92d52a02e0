import { needsPerson } from './causes.ts';
import { type Fleet, kindOf, NO_CHANNEL, type Scope, scopeOf, type Target } from './fleet.ts';
import { groupBy, unique } from './lists.ts';
import { targetsOf } from './watch/incident.ts';
import type { Incident } from './watch/model.ts';

export interface Mute {
  until: number;
  by: string;
  reason: string;
}

/** The mutes in force. */
export type Mutes = Map<string, Mute>;

/** One channel's stake in an incident. */
export interface Audience {
  channel: string;
  /** Set when all that the channel cares about is muted; of several mutes, the first to end. */
  mute: Mute | undefined;
  pages: boolean;
  mentions: string[];
}

export function muteOf(mutes: Mutes, target: Target, scope?: Scope): Mute | undefined {
  const scopes = [scopeOf(target, 'target'), scopeOf(target, 'project'), scope ?? ''];
  return scopes.flatMap((name) => mutes.get(name) ?? []).toSorted((a, b) => b.until - a.until)[0];
}

/** A project's fault is about all its models, an overload only about the targets that met it. */
export function affectedTargets(fleet: Fleet, scope: Scope, incident: Incident): Target[] {
  const coversAll = kindOf(scope) === 'project' || kindOf(scope) === 'account' || incident.overflow;
  return coversAll ? fleet.within(scope) : fleet.known(targetsOf(incident));
}

export function audiencesOf(fleet: Fleet, scope: Scope, incident: Incident, mutes: Mutes): Audience[] {
  const alerted = affectedTargets(fleet, scope, incident).filter(({ notify }) => notify !== 'report');
  const byChannel = groupBy(alerted, ({ channel }) => channel);
  // A channel that heard it begin hears it end, even if the config has moved on.
  const heardBefore = Object.keys(incident.deliveries).filter((channel) => channel !== NO_CHANNEL);
  return unique([...byChannel.keys(), ...heardBefore]).map((channel) => {
    const targets = byChannel.get(channel) ?? [];
    const heard = targets.filter((target) => !muteOf(mutes, target, scope));
    const inForce = targets.flatMap((target) => muteOf(mutes, target, scope) ?? []);
    const mentioned = heard.filter(({ notify }) => notify === 'page' || needsPerson(incident.cause));
    return {
      channel,
      mute: heard.length === 0 ? inForce.toSorted((a, b) => a.until - b.until)[0] : undefined,
      pages: heard.some(({ notify }) => notify === 'page'),
      // A page with nobody named would wake nobody.
      mentions: unique(mentioned.flatMap(({ mention, notify }) => mention ?? (notify === 'page' ? 'channel' : []))),
    };
  });
}
