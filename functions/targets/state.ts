import { DAY } from '../common/time.ts';
import { type Noise, noiseOf, withSample } from '../detection/background.ts';
import { isSeenByMetadataCheck, type Outcome } from '../detection/causes.ts';
import { type Evidence, isFailure, isStatedDaily } from '../detection/observation.ts';
import { affords, emptyLedger, type Ledger } from '../probing/budget.ts';
import { countProbe, longestWatchedGapMs, type Tally } from '../report/tally.ts';
import type { Scope, Target } from './fleet.ts';
import { noteStatedLimit, type StatedLimits } from './limits.ts';

/** All that is known about one target. It is rewritten on every probe, so it is kept under 1 KB. */
export interface TargetState {
  ledger: Ledger;
  /** A request is in flight, and no other may be sent until its sender has had time to record it. */
  sendingUntil: number;
  /** The latest outcome of a probe, or of an application's calls. */
  last: { at: number; cause: Outcome; source: Evidence['source'] } | null;
  lastOkAt: number | null;
  /** The last recorded probe. */
  probed: { at: number; cause: Outcome } | null;
  /** `trust` is lost when a probe passes where a free check failed. */
  free: { at: number; cause?: Outcome; retry?: boolean; trust?: boolean; keyless?: boolean };
  noise: Noise;
  stated: StatedLimits;
  retiresAt: number | null;
  /** The watches that want this target's outcomes. */
  watches: Scope[];
  /** Evidence that those watches have yet to hear. */
  inbox: Evidence[];
  tally: Tally | null;
  /** Last week's tally, until it is stored apart. */
  finished: Tally | null;
}

const MOST_IN_INBOX = 20;
/** A quota that was there this recently has been spent, not taken away. */
const RECENT_SUCCESS_MS = 2 * DAY;

export function emptyTargetState(): TargetState {
  return {
    ledger: emptyLedger(),
    sendingUntil: 0,
    last: null,
    lastOkAt: null,
    probed: null,
    free: { at: 0 },
    noise: {},
    stated: {},
    retiresAt: null,
    watches: [],
    inbox: [],
    tally: null,
    finished: null,
  };
}

/** A daily limit of zero right after successes is a spent quota. */
export function inContext(state: TargetState, evidence: Evidence): Evidence {
  const passedLately = state.lastOkAt !== null && evidence.at - state.lastOkAt < RECENT_SUCCESS_MS;
  return evidence.cause === 'no_quota' && evidence.dailyZero && passedLately
    ? { ...evidence, cause: 'rpd', limit: null }
    : evidence;
}

function withInbox(state: TargetState, evidence: Evidence): TargetState {
  // A pass with no trouble anywhere near is the common case, and concerns no watch.
  if (!isFailure(evidence) && state.watches.length === 0 && state.inbox.length === 0) return state;
  return { ...state, inbox: [...state.inbox, evidence].slice(-MOST_IN_INBOX) };
}

/** Takes in the outcome of a probe or of an application's calls. */
export function withOutcome(state: TargetState, target: Target, evidence: Evidence): TargetState {
  const { at, cause, source } = evidence;
  return {
    ...withInbox(state, isFailure(evidence) ? { ...evidence, passedAt: state.lastOkAt ?? undefined } : evidence),
    last: state.last && state.last.at > at ? state.last : { at, cause, source },
    lastOkAt: cause === 'ok' ? Math.max(at, state.lastOkAt ?? 0) : state.lastOkAt,
    stated: noteStatedLimit(state.stated, target, evidence),
  };
}

/** `target` is as configured, `limited` has any lower stated limits applied. */
export function withProbe(
  state: TargetState,
  { target, limited, zone }: { target: Target; limited: Target; zone: string },
  evidence: Evidence,
  latencyMs: number,
): TargetState {
  const { at, cause } = evidence;
  const probedAt = state.probed?.at ?? null;
  const isClose = probedAt !== null && at - probedAt <= longestWatchedGapMs(limited);
  const { tally, finished } = countProbe(
    state.tally,
    {
      at,
      charged: !isStatedDaily(evidence),
      latencyMs: cause === 'ok' ? latencyMs : null,
      watched: isClose ? { from: probedAt, until: at } : null,
    },
    zone,
  );
  const lone = !affords(limited, state.ledger, 'confirm', at);
  const disprovesFreeCheck = cause === 'ok' && state.free.cause !== undefined && state.free.cause !== 'ok';
  return {
    ...withOutcome(state, target, { ...evidence, lone: lone || undefined, noise: noiseOf(state.noise, cause) }),
    // Probes that follow up a failure are no fair sample.
    noise: state.watches.length === 0 ? withSample(state.noise, cause) : state.noise,
    sendingUntil: 0,
    probed: { at, cause },
    free: disprovesFreeCheck ? { at: state.free.at, trust: false } : { ...state.free, keyless: undefined },
    tally,
    finished: finished ?? state.finished,
  };
}

/**
 * Takes in a free check, which speaks only of the key and the model's name. A proxy may not pass such requests on,
 * so its refusal counts only in Google's own words, or where the check has worked before.
 */
export function withFreeCheck(state: TargetState, evidence: Evidence, inGooglesWords: boolean): TargetState {
  const { at, cause } = evidence;
  const { trust, retry } = state.free;
  const isConclusive = cause === 'ok' || isSeenByMetadataCheck(cause) || cause === 'billing';
  if (!isConclusive) {
    const told = cause === 'unreachable' && trust ? withInbox(state, evidence) : state;
    return { ...told, sendingUntil: 0, free: { ...state.free, at, retry: !retry, keyless: undefined } };
  }
  if (cause !== 'ok' && !(trust ?? inGooglesWords)) return { ...state, sendingUntil: 0, free: { at, trust } };
  return { ...withInbox(state, evidence), sendingUntil: 0, free: { at, cause, trust: cause === 'ok' || trust } };
}

/** With no key nothing can be sent, which is reported as a refusal and ends when a request passes. */
export function withMissingKey(state: TargetState, evidence: Evidence): TargetState {
  return { ...withInbox(state, evidence), free: { at: evidence.at, trust: state.free.trust, keyless: true } };
}
