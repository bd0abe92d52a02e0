import { MINUTE, type Period } from '../common/time.ts';
import type { Verdict } from '../providers/replies/classify.ts';
import { type Scope, scopeOf, type Target } from '../targets/fleet.ts';
import { type Cause, reachOf } from './causes.ts';

/** For each source: whose credential its requests use, and how far out of order its observations may arrive. */
export const SOURCES = {
  probe: { credential: 'monitor', disorderMs: 0 },
  metadataCheck: { credential: 'monitor', disorderMs: 0 },
  application: { credential: 'application', disorderMs: MINUTE },
  cloudMonitoring: { credential: 'every', disorderMs: 0 },
} as const;
export type Source = keyof typeof SOURCES;

/** The redacted verdict on a request, as of the time that it was sent. */
export interface Sample extends Verdict {
  target: string;
  at: number;
  source: Source;
  status: number | null;
}

export type Refusal = Sample & { cause: Cause };

/** Counts of outcomes over a window of time. A probe is a window of one request. */
export interface Observation extends Period {
  source: Source;
  passed: number;
  failed: number;
  /** One of the failures, which stands for them all. */
  refusal: Refusal | null;
  /** The source counted every request, and so many were refused that one window confirms the fault. */
  isConclusive?: boolean;
  /** The largest share of any of the target's limits that was in use, where the source knows them all. */
  usedShare?: number;
}

export function isRefusal<S extends Sample>(sample: S): sample is S & Refusal {
  return sample.cause !== 'ok';
}

export function observationOf(sample: Sample): Observation {
  const refusal = isRefusal(sample) ? sample : null;
  const { source, at } = sample;
  return { source, from: at, until: at, passed: refusal ? 0 : 1, failed: refusal ? 1 : 0, refusal };
}

export function isFromMonitor({ source }: { source: Source }): boolean {
  return SOURCES[source].credential === 'monitor';
}

export function shareCredential(a: { source: Source }, b: { source: Source }): boolean {
  return SOURCES[a.source].credential === SOURCES[b.source].credential;
}

/** The scope whose incident a refusal belongs to. */
export function scopeFor(target: Target, { cause, namesAccount, reason }: Refusal): Scope {
  // A gateway's budget is its key's, whichever model is asked for.
  if (reason === 'gateway_budget') return scopeOf(target, 'project');
  // On Vertex AI these can differ by location and by model.
  if (target.location && (reason === 'org_policy' || cause === 'region')) return scopeOf(target, 'target');
  const hitsAccount = cause === 'billing' || (cause === 'spend_cap' && namesAccount);
  return scopeOf(target, hitsAccount ? 'account' : reachOf(cause));
}
