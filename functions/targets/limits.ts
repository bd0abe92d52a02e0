import { DAY } from '../common/time.ts';
import type { Refusal } from '../detection/observation.ts';
import type { Target } from './fleet.ts';

export const LIMIT_KINDS = ['rpd', 'rpm', 'tpm'] as const;
const STATED_LIMIT_HOLDS_MS = 7 * DAY;
export const FREE_TIER_RPD = 20;

export type LimitKind = (typeof LIMIT_KINDS)[number];
export type Limits = Pick<Target, LimitKind | 'inputTokens'> & { usualRpm?: number };
/** Limits that replies have stated, each with what the config or Google listed at the time. */
export type StatedLimits = Partial<Record<LimitKind, { value: number; at: number; configured: Target[LimitKind] }>>;

export const TIERS = ['free', 'tier1', 'tier2', 'tier3'] as const;
export type Tier = (typeof TIERS)[number];

/** What Google Cloud lists for the tier that serves the target. A limit that it did not give is left out. */
export interface GoogleLimits extends Partial<Pick<Target, LimitKind>> {
  tier: Tier;
}

/** What has been learnt of a target's limits. */
export interface KnownLimits {
  stated: StatedLimits;
  google?: GoogleLimits;
}

/** A target with the limits that are in force. */
export interface ResolvedTarget extends Target {
  configured: Target;
  /** The limits before any that a reply has stated. */
  listed: Pick<Target, LimitKind>;
  tier: Tier | null;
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
  configured: ResolvedTarget['listed'],
  { cause, limit, at, source }: Refusal,
): StatedLimits {
  // An application may have used another project's key, such as a developer's own free one.
  if (!isLimitKind(cause) || !limit || source === 'application') return stated;
  const { [cause]: _replaced, ...others } = stated;
  if (limit === configured[cause]) return others;
  return { ...others, [cause]: { value: limit, at, configured: configured[cause] } };
}

/** Google's limits replace the config's. A lower one that a reply states takes over, for seven days or until those change. */
export function resolveTarget(configured: Target, { stated, google }: KnownLimits, now: number): ResolvedTarget {
  const { tier = null, ...fromGoogle } = (configured.cloudProject && google) || {};
  const listed = { rpd: configured.rpd, rpm: configured.rpm, tpm: configured.tpm, ...fromGoogle };
  const lower = LIMIT_KINDS.flatMap((kind) => {
    const limit = stated[kind];
    if (!limit || limit.configured !== listed[kind] || now - limit.at >= STATED_LIMIT_HOLDS_MS) return [];
    const assumed = kind === 'rpd' ? requestsPerDay(listed) : (listed[kind] ?? Number.POSITIVE_INFINITY);
    return limit.value < assumed ? [[kind, limit.value]] : [];
  });
  return { ...configured, ...listed, ...Object.fromEntries(lower), configured, listed, tier };
}

/** The limits that the config gives and Google lists otherwise. */
export function differingLimits({ configured, listed }: ResolvedTarget): LimitKind[] {
  return LIMIT_KINDS.filter(
    (kind) => configured[kind] !== null && configured[kind] !== 'unknown' && configured[kind] !== listed[kind],
  );
}

const ASSUMED_RPD = 10_000;

/** For sizing and pricing, before Google has been asked for a limit that the config leaves to it. */
export function withAssumedLimit(target: Target): Target {
  return target.cloudProject && target.rpd === 'unknown' ? { ...target, rpd: ASSUMED_RPD } : target;
}
