import type { Problem } from '../google/problem.ts';
import type { KeyUse } from '../google/project.ts';
import { HEADROOM } from '../incidents/ramp.ts';
import type { ResolvedTarget } from '../targets/limits.ts';
import type { Usage } from './usage.ts';

/** All that is said of one target's quota today. */
export interface Quota {
  target: ResolvedTarget;
  usage: Usage | null;
  /** Of its whole project. */
  keyUse: KeyUse | null;
  /** Why Google's figures are missing or old. */
  problem: Problem | null;
  /** A daily limit is refusing it, whatever the counts show. */
  isRefused: boolean;
}

/** `crowds_out` means that they fit, but the day's other traffic would then find the quota gone. */
export interface Fit {
  answer: 'yes' | 'crowds_out' | 'no' | 'refused' | 'unknown';
  left: number | null;
  /** What is left once the rest of the day's expected traffic is set aside. */
  spare: number | null;
  /** The least time in which the per-minute limit lets them be sent. */
  minutes: number | null;
}

/** Whether this many more requests fit into today's quota. */
export function fitOf({ target, usage, isRefused }: Quota, requests: number): Fit {
  const minutes = target.rpm && requests / (HEADROOM.rpm * target.rpm);
  if (isRefused) return { answer: 'refused', left: 0, spare: 0, minutes };
  if (target.rpd === 'unlimited') return { answer: 'yes', left: null, spare: null, minutes };
  if (!usage?.limit) return { answer: 'unknown', left: null, spare: null, minutes };
  const left = Math.max(0, usage.limit - usage.used);
  const spare = usage.forecast && Math.max(0, usage.limit - usage.forecast.atReset);
  // Old figures can rule a job out, but not in.
  const ifRoom = usage.hasLostGoogle ? 'unknown' : 'yes';
  const answer = requests > left ? 'no' : spare === null ? 'unknown' : requests > spare ? 'crowds_out' : ifRoom;
  return { answer, left, spare, minutes };
}
