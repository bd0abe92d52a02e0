import { providerOf } from '../providers/provider.ts';
import type { Verdict } from '../providers/replies/classify.ts';
import type { Resets } from '../providers/resets.ts';
import { type Basis, type Cause, familyOf, isMonitorsOwn, needsPerson } from './causes.ts';
import type { Refusal } from './observation.ts';

/** Why a 429 that names nothing is thought to be what it is. */
export const INFERENCES = [
  'passes_between',
  'fresh_minutes',
  'an_hour',
  'cleared_at_reset',
  'passed_before_reset',
  'below_limits',
] as const;
export type Inference = (typeof INFERENCES)[number];

/** What a fault is thought to be, and on what evidence. */
export interface Diagnosis {
  cause: Cause;
  basis: Basis;
  inference: Inference | null;
  reply: Refusal;
  /** Set where it is, or may be, a daily quota. */
  resets: Resets | null;
  /** With `below_limits`: the largest share of any limit that was in use while requests were refused. */
  usedShare?: number;
}

/** A diagnosis, or as much of one as a pasted error or a single check gives. */
export interface Explained
  extends Pick<Diagnosis, 'cause' | 'basis'>,
    Partial<Pick<Diagnosis, 'inference' | 'resets'>> {
  reply: Verdict & Pick<Refusal, 'at'> & Partial<Pick<Refusal, 'status' | 'source'>>;
}

/** What one reply says by itself. */
export function diagnose(reply: Refusal): Diagnosis {
  const resets = familyOf(reply.cause) === 'daily' ? providerOf(reply).firstResets(reply) : null;
  return { cause: reply.cause, basis: reply.basis, inference: null, reply, resets };
}

/** `null` where waiting promises nothing. */
export function recoveryAt({ cause, reply, resets }: Diagnosis): number | null {
  return resets ? (resets.expected[0] ?? null) : providerOf(reply).expectedRecovery({ ...reply, cause });
}

/** The daily reset, if any, that has come between a refusal and a later time. */
export function resetBetween({ reply, resets }: Diagnosis, refusedAt: number, at: number): number | undefined {
  if (!resets) return undefined;
  const candidates = [providerOf(reply).quotaDay(refusedAt).until, ...resets.expected];
  return resets.missed ?? candidates.find((candidate) => candidate <= at);
}

/** The monitor's own key, network or request failed, which shows nothing about anyone else's. */
export function isBlindness({ cause, reply }: { cause: Cause; reply: Pick<Refusal, 'source'> }): boolean {
  return reply.source !== 'application' && isMonitorsOwn(cause);
}

/** Waiting will not mend it. Of a gateway's limits, that holds for a spent budget and for a model that it cannot serve. */
export function callsForPerson({ cause, reply }: Pick<Explained, 'cause' | 'reply'>): boolean {
  return needsPerson(cause) || reply.reason === 'gateway_budget' || reply.reason === 'gateway_channel';
}
