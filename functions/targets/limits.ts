import { DAY } from '../common/time.ts';
import type { Evidence } from '../detection/observation.ts';
import type { Target } from './fleet.ts';

const KINDS = ['rpd', 'rpm', 'tpm'] as const;
const STATED_LIMIT_HOLDS_MS = 7 * DAY;

export type LimitKind = (typeof KINDS)[number];
export type Limits = Pick<Target, LimitKind | 'inputTokens'>;
/** Limits that replies have stated, each with what the config said at the time. */
export type StatedLimits = Partial<Record<LimitKind, { value: number; at: number; configured: Target[LimitKind] }>>;

export function isLimitKind(cause: string): cause is LimitKind {
  return KINDS.includes(cause as LimitKind);
}

export function noteStatedLimit(
  stated: StatedLimits,
  target: Target,
  { cause, limit, at, source }: Evidence,
): StatedLimits {
  // A developer's own free key must not cut a paid project's budget to one probe a day.
  if (!isLimitKind(cause) || !limit || (cause === 'rpd' && source === 'app')) return stated;
  const { [cause]: _replaced, ...others } = stated;
  return limit === target[cause] ? others : { ...others, [cause]: { value: limit, at, configured: target[cause] } };
}

/** A stated limit below the configured one takes over, for seven days or until the config changes. */
export function withStatedLimits(target: Target, stated: StatedLimits, now: number): Target {
  const lower = KINDS.flatMap((kind) => {
    const limit = stated[kind];
    if (!limit || limit.configured !== target[kind] || now - limit.at >= STATED_LIMIT_HOLDS_MS) return [];
    const assumed = kind === 'rpd' ? requestsPerDay(target) : (target[kind] ?? Number.POSITIVE_INFINITY);
    return limit.value < assumed ? [[kind, limit.value]] : [];
  });
  return lower.length > 0 ? { ...target, ...Object.fromEntries(lower) } : target;
}

const FREE_TIER_RPD = 20;

export function requestsPerDay({ rpd }: Pick<Target, 'rpd'>): number {
  if (rpd === 'unknown') return FREE_TIER_RPD;
  return rpd === 'unlimited' ? Number.POSITIVE_INFINITY : rpd;
}
