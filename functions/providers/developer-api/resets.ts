import { billingMonth, quotaDay } from '../../common/calendar.ts';
import { MINUTE, SECOND, startOfMinute } from '../../common/time.ts';
import { familyOf, type Outcome } from '../../detection/causes.ts';
import { isLongHint } from '../replies/classify.ts';

interface Hinted {
  at: number;
  retryAfterSeconds: number | null;
}

/** The times at which a spent daily quota may come back. */
export interface Resets {
  /** Not yet disproved, earliest first. */
  expected: number[];
  /** A candidate that passed without a reset, and is still being retried. */
  missed: number | null;
  /** Once one hint has proved wrong, the next is not believed. */
  hintFailed: boolean;
}

const SPEND_WINDOW_MS = 10 * MINUTE;
/** A hint is rounded down and computed a moment after the send, so it lands seconds off the minute it means. */
const HINT_SLACK_MS = 20 * SECOND;
/** A refusal this soon after a candidate may be clock skew, and disproves nothing. */
export const RESET_MARGIN_MS = 3 * SECOND;
export const OVERDUE_MS = 10 * MINUTE;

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

export type ResetNews = 'missed' | 'overdue' | 'tomorrow';

/** What one more daily refusal does to the candidates, and what people must be told of it. */
export function resetsAfter(resets: Resets, refusal: Hinted): { resets: Resets; news?: ResetNews } {
  const ahead = resets.expected.filter((candidate) => refusal.at < candidate + RESET_MARGIN_MS);
  const passed = resets.expected.findLast((candidate) => !ahead.includes(candidate));
  const missed = passed ?? resets.missed;
  if (missed === null) {
    const mayTakeHint = !resets.hintFailed && ahead.length === 1 && ahead[0] === quotaDay(refusal.at).until;
    return { resets: mayTakeHint ? firstResets(refusal) : resets };
  }
  const retrying = refusal.at - missed < OVERDUE_MS;
  if (ahead.length > 0) {
    const wasMidnight = quotaDay(missed).from === missed;
    const next = { expected: ahead, missed: wasMidnight && retrying ? missed : null, hintFailed: !wasMidnight };
    return passed === undefined ? { resets: next } : { resets: next, news: 'missed' };
  }
  if (!retrying)
    return { resets: { expected: [quotaDay(refusal.at).until], missed: null, hintFailed: true }, news: 'tomorrow' };
  const overdue = { ...resets, expected: [], missed };
  return passed === undefined ? { resets: overdue } : { resets: overdue, news: 'overdue' };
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
    case 'spend':
      return at + SPEND_WINDOW_MS;
    default:
      return null;
  }
}
