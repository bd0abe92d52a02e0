import { DAY } from '../common/time.ts';
import type { Refusal } from '../detection/observation.ts';
import type { Target } from './fleet.ts';

export const LIMIT_KINDS = ['rpd', 'rpm', 'tpm'] as const;
const STATED_LIMIT_HOLDS_MS = 7 * DAY;
export const FREE_TIER_RPD = 20;

export type LimitKind = (typeof LIMIT_KINDS)[number];
export type Limits = Pick<Target, LimitKind | 'inputTokens'>;
/** Limits that replies have stated, each with what the config said at the time. */
export type StatedLimits = Partial<Record<LimitKind, { value: number; at: number; configured: Target[LimitKind] }>>;

/** A target with the limits that are in force. */
export interface ResolvedTarget extends Target {
  configured: Target;
}

export function isLimitKind(cause: string): cause is LimitKind {
  return LIMIT_KINDS.includes(cause as LimitKind);
}

export function requestsPerDay({ rpd }: Pick<Target, 'rpd'>): number {
  if (rpd === 'unknown') return FREE_TIER_RPD;
  return rpd === 'unlimited' ? Number.POSITIVE_INFINITY : rpd;
}

export function noteStatedLimit(
  stated: StatedLimits,
  configured: Target,
  { cause, limit, at, source }: Refusal,
): StatedLimits {
  // An application may have used another project's key, such as a developer's own free one.
  if (!isLimitKind(cause) || !limit || source === 'application') return stated;
  const { [cause]: _replaced, ...others } = stated;
  if (limit === configured[cause]) return others;
  return { ...others, [cause]: { value: limit, at, configured: configured[cause] } };
}

/** A limit stated below the configured one takes over, for seven days or until the config changes. */
export function resolveTarget(configured: Target, stated: StatedLimits, now: number): ResolvedTarget {
  const lower = LIMIT_KINDS.flatMap((kind) => {
    const limit = stated[kind];
    if (!limit || limit.configured !== configured[kind] || now - limit.at >= STATED_LIMIT_HOLDS_MS) return [];
    const assumed = kind === 'rpd' ? requestsPerDay(configured) : (configured[kind] ?? Number.POSITIVE_INFINITY);
    return limit.value < assumed ? [[kind, limit.value]] : [];
  });
  return { ...configured, ...Object.fromEntries(lower), configured };
}
