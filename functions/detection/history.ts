import { MINUTE } from '../common/time.ts';
import { type Cause, familyOf } from './causes.ts';
import { type Diagnosis, diagnose } from './diagnosis.ts';
import type { Refusal } from './observation.ts';
import { isFromMonitor, shareCredential } from './observation.ts';
import { duringFault, steadiedShare, type Trial } from './pattern.ts';

/** What the requests of one credential to one target have shown of one family of causes. */
export interface FailureHistory {
  diagnosis: Diagnosis;
  /** The sequential test's. Above zero, a fault is suspected. */
  score: number;
  /** The latest trials, oldest first. */
  trials: Trial[];
  /** Since the score left zero. `lostMs` adds up the time before each failed trial but the first. */
  failures: { count: number; from: number; until: number; lostMs: number };
  /** The trials since the last failure. */
  passes: { count: number; from: number; until: number };
  /** Requests since the last trial that would have tested this fault, but met another. */
  untested: number;
  /** The latest fault that the test has confirmed. It is over once it has an `end`. */
  confirmed: { at: number; from: number; end: { at: number; until: number; share: number } | null } | null;
  /** A metadata check has met this fault, so one can also tell when it ends. */
  seenByMetadataCheck: boolean;
  /** Another cause of the same family, which takes over if it keeps coming. */
  candidateCause: { cause: Cause; count: number } | null;
  /** Of a 429 that names nothing: the refusals since the last pass, and those at the start of a minute. */
  streak: { since: number; refusals: number; fresh: number; followsPass: boolean };
}

/** For this long after a failure, or a fault's end, another failure is part of the same story. */
export const REMEMBERED_MS = 30 * MINUTE;

export function newHistory(refusal: Refusal): FailureHistory {
  const { at } = refusal;
  return {
    diagnosis: diagnose(refusal),
    score: 0,
    trials: [],
    failures: { count: 0, from: at, until: 0, lostMs: 0 },
    passes: { count: 0, from: 0, until: 0 },
    untested: 0,
    confirmed: null,
    seenByMetadataCheck: false,
    candidateCause: null,
    streak: { since: at, refusals: 0, fresh: 0, followsPass: false },
  };
}

export function isFailing({ confirmed }: FailureHistory): boolean {
  return confirmed !== null && confirmed.end === null;
}

export function isSuspected(history: FailureHistory): boolean {
  return history.score > 0 && !isFailing(history);
}

/** The monitor's cheapest request that can test the fault. */
export function testedBy({ seenByMetadataCheck }: FailureHistory): 'probe' | 'metadataCheck' {
  return seenByMetadataCheck ? 'metadataCheck' : 'probe';
}

/** Two such requests in a row have met another fault. */
export function isMasked({ untested }: FailureHistory): boolean {
  return untested >= 2;
}

export function lastTrialAt({ failures, passes }: FailureHistory): number {
  return Math.max(failures.until, passes.until);
}

export function isSameFamily(a: FailureHistory, b: FailureHistory): boolean {
  return familyOf(a.diagnosis.reply.cause) === familyOf(b.diagnosis.reply.cause);
}

/** Whether two targets' histories, or two of one target, are of the same fault as the same callers meet it. */
export function isSameFault(a: FailureHistory, b: FailureHistory): boolean {
  return isSameFamily(a, b) && shareCredential(a.diagnosis.reply, b.diagnosis.reply);
}

/** The share of trials that the fault has let through. Two more of each allow for how little a few trials show. */
export function passRate({ trials }: FailureHistory): number {
  const during = duringFault(trials);
  const passes = during.filter(([, share]) => share === 0).length;
  return passes === 0 ? 0 : (passes + 2) / (during.length + 4);
}

/** The share of the time from its first failure to `until` that was lost. */
export function lostShare({ failures, trials, diagnosis }: FailureHistory, until = failures.until): number {
  const spanMs = failures.until - failures.from;
  const own = duringFault(trials.filter(([minute]) => minute >= Math.floor(failures.from / MINUTE)));
  const isSampled = isFromMonitor(diagnosis.reply) && own.filter(([, share]) => share > 0).length >= failures.count;
  const lostMs = isSampled && spanMs > 0 ? spanMs * steadiedShare(own, failures.lostMs / spanMs) : failures.lostMs;
  const share = (lostMs + until - failures.until) / (until - failures.from);
  return share < 1 ? Number(Math.max(0, share).toFixed(3)) : 1;
}

/** Ends the confirmed fault. `until` is the first of the passes that showed it to be over. */
export function clear(history: FailureHistory, until: number, now: number): void {
  if (history.confirmed) history.confirmed.end = { at: now, until, share: lostShare(history, until) };
  Object.assign(history, { score: 0, seenByMetadataCheck: false, candidateCause: null });
}
