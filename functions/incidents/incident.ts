import { unique } from '../common/lists.ts';
import { sum } from '../common/numbers.ts';
import type { Cause } from '../detection/causes.ts';
import type { Diagnosis } from '../detection/diagnosis.ts';
import type { Source } from '../detection/observation.ts';
import type { Pattern } from '../detection/pattern.ts';
import type { Scope } from '../targets/fleet.ts';

export const STATES = ['resolved', 'suspected', 'firing', 'holding', 'ramping'] as const;
export type State = (typeof STATES)[number];

export interface Transition {
  at: number;
  from: State;
  to: State;
  reason: string;
  /** Of the failures that the reason counts. */
  cause?: Cause;
}

/** One target's part in an incident. */
export interface Outage {
  target: string;
  cause: Cause;
  source: Source;
  from: number;
  until: number | null;
  /** The share of that time which was lost. */
  share: number;
}

/** A stretch of time for which an incident had one cause. */
export interface Span {
  cause: Cause;
  from: number;
  until: number | null;
  /** It continues the span before it, under a new cause. */
  continues?: boolean;
}

export const UPDATE_KINDS = [
  'cause',
  'missed',
  'overdue',
  'tomorrow',
  'longer',
  'total',
  'masked',
  'relapse',
  'recovered',
] as const;

/** Something that goes in the alert's thread, since an edit notifies nobody. */
export interface ThreadUpdate {
  kind: (typeof UPDATE_KINDS)[number];
  number: number;
  /** The cause before a change, or the one that masks. */
  other?: Cause;
}

export interface Incident {
  id: string;
  scope: Scope;
  /** Rises with every change, so that the outbox can tell what it has yet to see. */
  version: number;
  openedAt: number;
  /** When its last target passed again, which starts the ramp. */
  clearedAt: number | null;
  /** When it was called recovered. */
  endedAt: number | null;
  /** How often it has come back after clearing. */
  relapses: number;
  /** It is a per-minute limit that began soon after the scope's last incident, as the runs of an hourly job do. */
  recurs?: boolean;
  diagnosis: Diagnosis;
  pattern: Pattern | null;
  spans: Span[];
  outages: Outage[];
  /** More targets failed than `outages` lists. */
  overflow?: boolean;
  /** Its evidence is a few probes, far apart. */
  sparse?: boolean;
  /** How it ended, if not by a pass seen soon after: in a long gap between probes, or by leaving the config. */
  ending?: 'unseen' | 'removed';
  /** The usual range of this scope's past overloads. */
  usualMs: [number, number] | null;
  /** A request passed in the ramp's last step, or after it. */
  rampHeld?: boolean;
  /** The latest of each kind. */
  updates: ThreadUpdate[];
  transitions: Transition[];
}

/** All that is stored of one scope. */
export interface ScopeState {
  scope: Scope;
  state: State;
  incident: Incident | null;
  /** Faults that ended by this time have been dealt with. */
  settledAt: number;
  pastDurationsMs: number[];
}

export function emptyScopeState(scope: Scope): ScopeState {
  return { scope, state: 'resolved', incident: null, settledAt: 0, pastDurationsMs: [] };
}

export function isFiring({ clearedAt }: Incident): boolean {
  return clearedAt === null;
}

export function lastSpan({ spans }: Incident): Span {
  return spans.at(-1) as Span;
}

/** When it began to fail this time, whatever causes it has had since. */
export function failingSince(incident: Incident): number {
  return (incident.spans.findLast((span) => !span.continues) ?? lastSpan(incident)).from;
}

export function totalMs({ spans }: Incident): number {
  return sum(spans.map(({ from, until }) => (until ?? from) - from));
}

export function targetsOf({ outages }: Incident): string[] {
  return unique(outages.map(({ target }) => target));
}

/** The targets that it has hit since it last began to fail. */
export function latestTargetsOf(incident: Incident): string[] {
  const since = failingSince(incident);
  return unique(incident.outages.flatMap(({ target, until }) => ((until ?? since) >= since ? target : [])));
}

export function isHitNow({ outages, overflow }: Incident, targetId: string): boolean {
  const own = outages.filter(({ target }) => target === targetId);
  return own.length === 0 ? overflow === true : own.some(({ until }) => until === null);
}

export function lastUpdateNumber({ updates }: Incident): number {
  return updates.at(-1)?.number ?? 0;
}

/** The number of the latest update of a kind, or 0. */
export function updateNumber({ updates }: Incident, kind: ThreadUpdate['kind']): number {
  return updates.find((update) => update.kind === kind)?.number ?? 0;
}

export function isToldSinceRelapse(incident: Incident, kind: ThreadUpdate['kind']): boolean {
  return updateNumber(incident, kind) > updateNumber(incident, 'relapse');
}

export function addUpdate(incident: Incident, kind: ThreadUpdate['kind'], other?: Cause): void {
  const update = { kind, number: lastUpdateNumber(incident) + 1, other };
  incident.updates = [...incident.updates.filter((earlier) => earlier.kind !== kind), update];
}
