import type { Period } from '../common/time.ts';
import type { Basis, Cause } from '../detection/causes.ts';
import type { Failure, Source } from '../detection/observation.ts';
import type { ResetNews, Resets } from '../providers/developer-api/resets.ts';
import type { Scope } from '../targets/fleet.ts';

/** One target's recent failures within a scope: a suspicion, or its part in an open incident. */
export interface Trail {
  cause: Cause;
  /** Who saw it first. */
  source: Source;
  since: number;
  failedAt: number;
  /** The send time of the latest evidence of any kind. */
  seenAt: number;
  /** Of a per-minute cause, each clock minute counts once. */
  failures: number;
  /** Failures, less half a point for each pass. */
  score: number;
  /** Passes that tested the cause, since the last failure. */
  passes: number;
  /** The first of those. */
  clearAt?: number;
  /** The latest pass of any kind. */
  passedAt?: number;
  appFailedAt?: number;
  asked?: boolean;
  /** It had no budget left to follow its last failure up. */
  lone?: boolean;
  /** It failed again after another target had recovered. */
  outlasts?: boolean;
  /** Refusals since the last pass, and how many of them came at the start of a minute. */
  streak: { since: number; refusals: number; fresh: number };
  /** Another noisy cause, which takes over if it keeps coming. */
  rival?: { cause: Cause; count: number };
  /** A fault of another scope that now hides this one from probes. */
  maskedBy?: Cause;
}

/** Why a 429 that names nothing is thought to be what it is. */
export type Reason = 'passes_between' | 'fresh_minutes' | 'an_hour' | 'cleared_at_reset' | 'passed_before_reset';

/** A stretch of time lost to one cause. */
export interface Span {
  cause: Cause;
  from: number;
  until: number | null;
  targets: string[];
  /** The targets that passed after it began, or were clear before it ended. */
  partly?: Record<string, Partial<Period>>;
  /** It continues the span before it, under a new cause. */
  continues?: boolean;
}

export type NoticeKind = ResetNews | 'cause' | 'longer' | 'masked' | 'relapse' | 'recovered';

/** Something that an edit is not enough for, since edits notify nobody. */
export interface Notice {
  kind: NoticeKind;
  number: number;
  /** The cause before a change, or the one that masks. */
  other?: Cause;
}

/** A message in Slack, and a digest of what it shows. */
export interface Posted {
  channel: string;
  ts: string;
  digest: string;
}

export interface Mute {
  until: number;
  by: string;
  reason: string;
}

/** What one channel has been told. */
export interface Delivery {
  message: Posted | null;
  /** It has appeared in a summary. */
  summarised?: boolean;
  /** The number of the last notice passed on. */
  told: number;
  toldAt: number;
  /** Who has been mentioned about it. */
  mentioned?: string[];
  acknowledged?: { by: string; at: number };
  /** From the alert's button, for the targets that were failing then. */
  mute?: Mute & { targets: string[] };
  /** It has been told that its own targets pass, while others still fail. */
  cleared?: boolean;
  /** A mute kept news from the channel. */
  held?: boolean;
}

export interface Incident {
  id: string;
  openedAt: number;
  endedAt: number | null;
  /** It ended because its targets left the config. */
  removed?: boolean;
  cause: Cause;
  basis: Basis;
  reason: Reason | null;
  /** The reply that the cause rests on. */
  fault: Failure;
  /** A free check has met this cause, so a free check can tell when it ends. */
  freeSaw: boolean;
  /** What probes had met before a fault of the key or the model's name came in front of it. */
  beneath?: Failure;
  /** It ended at some time in a long gap between probes. */
  endUnseen?: boolean;
  /** Its evidence is a few probes, far apart. */
  sparse: boolean;
  resets: Resets | null;
  /** The daily reset at which it cleared. */
  clearedAt?: number;
  /** The usual range of this scope's past incidents. */
  usualMs: [number, number] | null;
  spans: Span[];
  /** More targets failed than `spans` lists. */
  overflow?: boolean;
  relapses: number;
  /** A request passed in the ramp's last step, or after it. */
  passedAtCeiling?: boolean;
  /** The latest notice of each kind. */
  notices: Notice[];
  deliveries: Record<string, Delivery>;
  /** While the paging service holds it open: the relapses that it had when that was sent. */
  paged: number | null;
}

/** All that is known about one scope. */
export interface Watch {
  scope: Scope;
  trails: Record<string, Trail>;
  /** Passes since any target last failed. */
  run: { passes: number; since: number; lastAt: number; leader: string } | null;
  /** Failures in this incident, and the passes that further failures followed. */
  mix: { failures: number; passes: number };
  /** Evidence sent before this is out of date. */
  changedAt: number;
  incident: Incident | null;
  pastDurationsMs: number[];
  leaseUntil: number;
}

export function emptyWatch(scope: Scope): Watch {
  const mix = { failures: 0, passes: 0 };
  return { scope, trails: {}, run: null, mix, changedAt: 0, incident: null, pastDurationsMs: [], leaseUntil: 0 };
}
