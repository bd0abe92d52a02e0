import { DAY, MINUTE } from '../common/time.ts';
import type { Outcome } from '../detection/causes.ts';
import type { Limits } from '../targets/limits.ts';

export const STEP_SHARES = [0.25, 0.5, 0.75, 1];
export const STEP_MS = 2 * MINUTE;
export const RAMP_MS = STEP_SHARES.length * STEP_MS;

const HEADROOM = 0.8;
const AFTER_RELAPSE = 0.75;
const LOWEST_LEVEL = 0.3;

export interface Ramp {
  /** Requests a minute in each step; `null` where the limits do not give a rate. */
  rates: number[] | null;
  /** The same steps, as shares of normal traffic. */
  shares: number[];
  /** The tightest limit, and the requests a minute that it allows. */
  bound: { by: 'rpm' | 'tpm'; allows: number } | null;
  /** How long a whole day's quota lasts at the ceiling. */
  quotaLastsMs: number | null;
  /** The requests a minute that last all day. */
  dayPace: number | null;
}

function tightestLimit({ rpm, tpm, inputTokens }: Limits, cause: Outcome | null): Ramp['bound'] {
  const byTokens = tpm !== null && inputTokens !== null ? tpm / inputTokens : null;
  if (byTokens !== null && (rpm === null || byTokens < rpm)) return { by: 'tpm', allows: byTokens };
  // The request limit is no guide when a token limit was hit and the size of a request is unknown.
  if (rpm === null || (cause === 'tpm' && byTokens === null)) return null;
  return { by: 'rpm', allows: rpm };
}

function roundDown(rate: number): number {
  return rate >= 3 ? Math.floor(rate + 1e-9) : Number(rate.toPrecision(2));
}

export function planRamp(limits: Limits, cause: Outcome | null, relapses: number): Ramp {
  const level = Math.max(LOWEST_LEVEL, AFTER_RELAPSE ** relapses);
  const shares = STEP_SHARES.map((share) => share * level);
  const bound = tightestLimit(limits, cause);
  const rates = bound && shares.map((share) => roundDown(share * HEADROOM * bound.allows));
  const rpd = typeof limits.rpd === 'number' ? limits.rpd : null;
  const ceiling = rates?.at(-1);
  return {
    rates,
    shares,
    bound,
    quotaLastsMs: rpd !== null && ceiling ? (rpd / ceiling) * MINUTE : null,
    dayPace: rpd === null ? null : rpd / (DAY / MINUTE),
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
