import { DAY, MINUTE } from '../common/time.ts';
import { type Cause, familyOf, needsPerson } from '../detection/causes.ts';
import type { Explained } from '../detection/diagnosis.ts';
import { isLimitKind, type Limits } from '../targets/limits.ts';

export const STEP_SHARES = [0.25, 0.5, 0.75, 1];
export const STEP_MS = 2 * MINUTE;
export const RAMP_MS = STEP_SHARES.length * STEP_MS;

/** The share of each limit that a ramp may reach. Probes use the rest of the day's. */
export const HEADROOM = { rpm: 0.8, tpm: 0.8, day: 0.95, usual: 1 };
const AFTER_RELAPSE = 0.75;
const LOWEST_LEVEL = 0.3;
const MINUTES_A_DAY = DAY / MINUTE;

export interface Ramp {
  /** Requests a minute in each step; `null` where the limits do not give a rate. */
  rates: number[] | null;
  /** The day sustains less than a request a minute, so there is one pace and nothing to step through. */
  isFlat: boolean;
  /** The same steps, as shares of normal traffic. */
  shares: number[];
  /** The tightest limit or the usual traffic, and the requests a minute that it allows. */
  bound: { by: keyof typeof HEADROOM; allows: number } | null;
  /** How long a whole day's quota lasts at the ceiling. */
  quotaLastsMs: number | null;
  /** The requests a minute that last all day. */
  dayPace: number | null;
  /** There is no daily limit to say anything of. */
  isUnlimited: boolean;
}

/** The reply's figure fills a gap in the config. An application's is not used, since it may have had another key. */
function withStatedLimit(limits: Limits, fault: Explained | null): Limits {
  const isUsable = fault?.reply.limit && fault.reply.source !== 'application' && isLimitKind(fault.cause);
  if (!isUsable) return limits;
  const known = limits[fault.cause as keyof Limits];
  return typeof known === 'number' && known <= (fault.reply.limit ?? 0)
    ? limits
    : { ...limits, [fault.cause]: fault.reply.limit };
}

/** The requests a day that keep a spent daily quota from running out again; `null` if that cannot be known. */
function dailyAllowance({ rpd, inputTokens }: Limits, { cause, reply }: Explained): number | null {
  const byRequests = typeof rpd === 'number' ? rpd : null;
  if (cause !== 'tpd') return byRequests;
  return reply.limit && inputTokens
    ? Math.min(reply.limit / inputTokens, byRequests ?? Number.POSITIVE_INFINITY)
    : null;
}

function isDaily(fault: Explained | null): fault is Explained {
  return fault !== null && (familyOf(fault.cause) === 'daily' || Boolean(fault.resets));
}

function tightestLimit(limits: Limits, fault: Explained | null): Ramp['bound'] {
  const { rpm, tpm, inputTokens, usualRpm = null } = limits;
  const isTokenLimit = fault?.cause === 'tpm';
  const aDay = isDaily(fault) ? dailyAllowance(limits, fault) : null;
  const byTokens = tpm !== null && inputTokens !== null ? tpm / inputTokens : null;
  // The other limits are no guide when the one that was hit cannot be turned into a rate.
  if ((isDaily(fault) && aDay === null) || (isTokenLimit && byTokens === null)) return null;
  const bounds = [
    { by: 'rpm', allows: rpm },
    { by: 'tpm', allows: byTokens },
    usualRpm === null || fault?.cause === 'tpd'
      ? { by: 'day', allows: aDay && aDay / MINUTES_A_DAY }
      : { by: 'usual', allows: usualRpm },
  ].filter((bound): bound is NonNullable<Ramp['bound']> => bound.allows !== null);
  return bounds.toSorted((a, b) => HEADROOM[a.by] * a.allows - HEADROOM[b.by] * b.allows)[0] ?? null;
}

function roundDown(rate: number): number {
  const scale = rate >= 3 ? 1 : 10 ** (1 - Math.floor(Math.log10(rate)));
  return Math.floor(rate * scale + 1e-9) / scale;
}

/** The steps by which to bring a target's traffic back after `fault`. */
export function planRamp(known: Limits, fault: Explained | null, relapses: number): Ramp {
  const limits = withStatedLimit(known, fault);
  const level = Math.max(LOWEST_LEVEL, AFTER_RELAPSE ** relapses);
  const bound = tightestLimit(limits, fault);
  // All of the normal traffic is what spent the day's quota.
  const shares = STEP_SHARES.map((share) => share * level * (isDaily(fault) ? HEADROOM.rpm : 1));
  const ceiling = bound && level * HEADROOM[bound.by] * bound.allows;
  const isFlat = bound?.by === 'day' && (ceiling ?? 0) < 1;
  const rpd = typeof limits.rpd === 'number' && fault?.cause !== 'tpd' ? limits.rpd : null;
  return {
    rates: ceiling ? STEP_SHARES.map((share) => roundDown(isFlat ? ceiling : share * ceiling)) : null,
    isFlat,
    isUnlimited: limits.rpd === 'unlimited' && fault?.cause !== 'tpd',
    shares,
    bound,
    quotaLastsMs: rpd !== null && ceiling ? (rpd / roundDown(ceiling)) * MINUTE : null,
    dayPace: rpd === null ? null : rpd / MINUTES_A_DAY,
  };
}

/** The index of the step under way, or `undefined` once the ramp is over. */
export function stepAt(startedAt: number, now: number): number | undefined {
  const step = Math.max(0, Math.floor((now - startedAt) / STEP_MS));
  return step < STEP_SHARES.length ? step : undefined;
}

export function stepEndsAt(startedAt: number, now: number): number | undefined {
  const step = stepAt(startedAt, now);
  return step === undefined ? undefined : startedAt + (step + 1) * STEP_MS;
}

/** Pacing mends nothing that needs a person, nor a monitor that cannot see. */
export function hasRamp(cause: Cause): boolean {
  return !needsPerson(cause) && cause !== 'unreachable';
}
