import { clip, redact } from '../common/redact.ts';
import type { Verdict } from '../providers/replies/classify.ts';
import { type Scope, scopeOf, type Target } from '../targets/fleet.ts';
import { type Cause, type Outcome, reachOf } from './causes.ts';

export type Source = 'probe' | 'free' | 'app';

/** A redacted verdict on one target, as of the time its request was sent. */
export interface Evidence extends Verdict {
  target: string;
  at: number;
  source: Source;
  status: number | null;
  /** Of a failure: when the target last passed. */
  passedAt?: number;
  /** No budget is left to follow it up. */
  lone?: boolean;
  /** Another target's suspicion asked for this probe. */
  asked?: boolean;
  /** The share of the target's routine probes that lately met a failure of this family. */
  noise?: number;
  /** An application saw successes among these refusals. */
  partial?: boolean;
}

export type Failure = Evidence & { cause: Cause };

const MESSAGE_LENGTH = 500;

export function isFailure(evidence: Evidence): evidence is Failure {
  return evidence.cause !== 'ok';
}

export function redactVerdict<V extends Verdict>(verdict: V, secrets: (string | undefined)[] = []): V {
  return {
    ...verdict,
    message: clip(redact(verdict.message, secrets), MESSAGE_LENGTH),
    quotaId: verdict.quotaId && redact(verdict.quotaId, secrets),
  };
}

/** The incident that a failure belongs to. */
export function scopeFor(target: Target, failure: { cause: Cause; namesAccount: boolean }): Scope {
  const hitsAccount = failure.cause === 'billing' || (failure.cause === 'spend_cap' && failure.namesAccount);
  return scopeOf(target, hitsAccount ? 'account' : reachOf(failure.cause));
}

export function isStatedDaily(verdict: { cause: Outcome; basis: string }): boolean {
  return (verdict.cause === 'rpd' || verdict.cause === 'tpd') && verdict.basis === 'stated';
}
