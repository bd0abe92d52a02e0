import type { Outcome } from '../detection/causes.ts';
import { familyOf } from '../detection/causes.ts';
import { type Detector, emptyDetector } from '../detection/detector.ts';
import { isFailing } from '../detection/history.ts';
import { emptyLedger, type Ledger } from '../probing/budget.ts';
import type { MetadataChecks } from '../probing/metadata-check.ts';
import type { Tally } from '../report/tally.ts';
import type { Scope } from './fleet.ts';
import type { KnownLimits, ResolvedTarget } from './limits.ts';

/** All that is stored of one target. Every probe rewrites it, so while all is well it is kept under 1 KB. */
export interface TargetState extends KnownLimits {
  /** When the monitor began to watch it. */
  watchedFrom: number;
  ledger: Ledger;
  /** A request is in flight, and no other may be sent until its sender has had time to record it. */
  sendingUntil: number;
  /** The latest outcome of a probe, or of an application's calls. */
  last: { at: number; cause: Outcome } | null;
  lastOkAt: number | null;
  /** The latest probe. */
  probed: { at: number; cause: Outcome } | null;
  metadataChecks: MetadataChecks;
  detector: Detector;
  /** The scopes that have yet to be told that one of the detector's histories has changed. */
  toReview: Scope[];
  /** The start of the latest quota day whose reset ended a spent quota. */
  refilledDay?: number;
  /** The end of a quota day that is forecast to run out. Until then, routine probes are rarer. */
  scarceUntil?: number;
  /** The model that answers its probes, where that is not the one asked for, as with an alias. */
  servedAs?: string;
  retiresAt: number | null;
  tally: Tally | null;
  /** Last week's tally, until it is stored apart. */
  finished: Tally | null;
}

/** A target as it stands now. */
export interface WatchedTarget {
  target: ResolvedTarget;
  state: TargetState;
}

export function emptyTargetState(now: number): TargetState {
  return {
    watchedFrom: now,
    ledger: emptyLedger(),
    sendingUntil: 0,
    last: null,
    lastOkAt: null,
    probed: null,
    metadataChecks: { at: 0 },
    detector: emptyDetector(),
    toReview: [],
    stated: {},
    retiresAt: null,
    tally: null,
    finished: null,
  };
}

/** When the monitor last sent it a request of either kind. */
export function lastSentAt({ ledger, metadataChecks }: TargetState): number {
  return Math.max(ledger.sentAt.at(-1) ?? 0, metadataChecks.at);
}

/** A daily limit, of requests or of tokens, is refusing the target. */
export function isRefusedForTheDay({ detector }: TargetState): boolean {
  return detector.histories.some((history) => isFailing(history) && familyOf(history.diagnosis.cause) === 'daily');
}
