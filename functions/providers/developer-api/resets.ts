import { MINUTE, SECOND, startOfMinute } from '../../common/time.ts';
import { familyOf, type Outcome } from '../../detection/causes.ts';
import { isLongHint } from '../replies/classify.ts';
import { type Hinted, OVERDUE_MS, RESET_MARGIN_MS, type Resets } from '../resets.ts';
import { billingMonth, quotaDay } from './calendar.ts';

const SPEND_WINDOW_MS = 10 * MINUTE;
/** A hint is rounded down and computed a moment after the send, so it lands seconds off the minute it means. */
const HINT_SLACK_MS = 20 * SECOND;

function hintedReset({ at, retryAfterSeconds }: Hinted): number | undefined {
  if (!isLongHint(retryAfterSeconds)) return undefined;
  const hinted = at + Math.round(retryAfterSeconds * SECOND);
  const nearestMinute = startOfMinute(hinted + MINUTE / 2);
  return Math.abs(hinted - nearestMinute) <= HINT_SLACK_MS ? nearestMinute : hinted;
}

/** Midnight Pacific time, which Google documents, and the time that a long hint points to. */
export function firstResets(refusal: Hinted): Resets {
  const midnight = quotaDay(refusal.at).until;
  const hinted = hintedReset(refusal);
  const differs = hinted !== undefined && Math.abs(hinted - midnight) > MINUTE;
  return { expected: differs ? [hinted, midnight].sort((a, b) => a - b) : [midnight], missed: null, hintFailed: false };
}

/** What one more daily refusal does to the times at which the quota may come back. */
export function resetsAfter(resets: Resets, refusal: Hinted): Resets {
  const ahead = resets.expected.filter((candidate) => refusal.at < candidate + RESET_MARGIN_MS);
  const passed = resets.expected.findLast((candidate) => !ahead.includes(candidate));
  const missed = passed ?? resets.missed;
  const midnight = quotaDay(refusal.at).until;
  if (missed === null)
    return !resets.hintFailed && ahead.length === 1 && ahead[0] === midnight ? firstResets(refusal) : resets;
  const retrying = refusal.at - missed < OVERDUE_MS;
  if (ahead.length > 0) {
    const wasMidnight = quotaDay(missed).from === missed;
    return { expected: ahead, missed: wasMidnight && retrying ? missed : null, hintFailed: !wasMidnight };
  }
  return retrying ? { ...resets, expected: [], missed } : { expected: [midnight], missed: null, hintFailed: true };
}

/** When a refusal should clear, judged by that reply alone; `null` where waiting promises nothing. */
export function expectedRecovery(refusal: Hinted & { cause: Outcome }): number | null {
  const { cause, at, retryAfterSeconds } = refusal;
  if (cause === 'ok' || (cause === 'unknown_429' && retryAfterSeconds === null)) return null;
  if (cause === 'spend_cap') return billingMonth(at).until;
  switch (familyOf(cause)) {
    case 'minute':
      return at + (retryAfterSeconds === null ? MINUTE : Math.round(retryAfterSeconds * SECOND));
    case 'daily':
      return firstResets(refusal).expected[0] ?? null;
    case 'gateway':
      return retryAfterSeconds === null ? null : at + Math.round(retryAfterSeconds * SECOND);
    case 'spend':
      return at + SPEND_WINDOW_MS;
    default:
      return null;
  }
}
