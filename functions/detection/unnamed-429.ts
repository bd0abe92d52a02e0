import { HOUR, MINUTE, secondOfMinute } from '../common/time.ts';
import { providerOf } from '../providers/provider.ts';
import type { Cause } from './causes.ts';
import { type Diagnosis, type Inference, resetBetween } from './diagnosis.ts';
import type { FailureHistory } from './history.ts';
import type { Observation, Refusal } from './observation.ts';

// What a 429 that names nothing must be, from how it behaves. These functions change the history that they are given.

/** Until this second of a minute, a per-minute window is still empty, so only a daily limit would refuse. */
export const FRESH_UNTIL_SECOND = 10;
const FRESH_REFUSALS = 2;
/** A limit that has let requests through needs a long unbroken streak to be taken for a daily one. */
const STREAK_AFTER_PASSES = 12;
const JUST_BEFORE_MS = 10 * MINUTE;
const LONGEST_SHORT_TERM_MS = 2 * HOUR;
const WELL_BELOW_LIMITS = 0.8;

function conclude(diagnosis: Diagnosis, cause: Cause, inference: Inference): void {
  Object.assign(diagnosis, { cause, inference, basis: cause === 'unknown_429' ? 'unknown' : 'inferred' });
}

export function inferFromRefusal({ diagnosis, streak }: FailureHistory, refusal: Refusal): void {
  if (streak.refusals++ === 0) streak.since = refusal.at;
  if (secondOfMinute(refusal.at) < FRESH_UNTIL_SECOND) streak.fresh++;
  if (diagnosis.inference === 'below_limits') return;
  const looksDaily = streak.fresh >= FRESH_REFUSALS && (!streak.followsPass || streak.refusals >= STREAK_AFTER_PASSES);
  if (looksDaily && refusal.at - streak.since >= HOUR) conclude(diagnosis, 'rpd', 'an_hour');
  else if (streak.followsPass)
    conclude(
      diagnosis,
      'short_term',
      diagnosis.inference === 'passed_before_reset' ? diagnosis.inference : 'passes_between',
    );
  else if (looksDaily) conclude(diagnosis, 'unknown_429', 'fresh_minutes');
  const mayBeDaily = diagnosis.inference === 'an_hour' || diagnosis.inference === 'fresh_minutes';
  diagnosis.resets = mayBeDaily ? (diagnosis.resets ?? providerOf(refusal).firstResets(refusal)) : null;
}

/** A pass while a daily limit was suspected either comes at a reset and bears that out, or corrects it. */
export function inferFromPass({ diagnosis, streak, failures }: FailureHistory, at: number): void {
  Object.assign(streak, { refusals: 0, fresh: 0, followsPass: true });
  if (!diagnosis.resets) return;
  // Nothing points to an unannounced reset, so a pass after one bears out only what was likely already.
  const unannounced = providerOf(diagnosis.reply).unannouncedReset(failures.until);
  const isTelling = unannounced <= at && (diagnosis.cause === 'rpd' || unannounced - failures.until <= JUST_BEFORE_MS);
  const reset = resetBetween(diagnosis, failures.until, at) ?? (isTelling ? unannounced : undefined);
  if (reset === undefined) {
    conclude(
      diagnosis,
      at - streak.since > LONGEST_SHORT_TERM_MS ? 'unknown_429' : 'short_term',
      'passed_before_reset',
    );
    diagnosis.resets = null;
  } else if (diagnosis.cause !== 'rpd' || reset !== diagnosis.resets.expected[0]) {
    conclude(diagnosis, 'rpd', 'cleared_at_reset');
    diagnosis.resets = { ...diagnosis.resets, expected: [reset], missed: null };
  }
}

/** Google's figures for a minute in which requests were refused can rule the quota out. */
export function inferFromUsage({ diagnosis, failures }: FailureHistory, { from, until, usedShare }: Observation): void {
  if (usedShare === undefined || usedShare >= WELL_BELOW_LIMITS || until < failures.from || from > failures.until)
    return;
  conclude(diagnosis, 'unknown_429', 'below_limits');
  Object.assign(diagnosis, {
    basis: 'inferred',
    resets: null,
    usedShare: Math.max(usedShare, diagnosis.usedShare ?? 0),
  });
}
