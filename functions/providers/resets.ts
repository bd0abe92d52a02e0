import { MINUTE, SECOND } from '../common/time.ts';

/** A refusal's time, and the wait that it asks for. */
export interface Hinted {
  at: number;
  retryAfterSeconds: number | null;
}

/** The times at which a spent daily quota may come back. */
export interface Resets {
  /** Not yet disproved, earliest first. */
  expected: number[];
  /** A time that passed without a reset, and is still being retried. */
  missed: number | null;
  /** Once one hint has proved wrong, the next is not believed. */
  hintFailed: boolean;
}

/** A refusal this soon after a reset may be clock skew, and disproves nothing. */
export const RESET_MARGIN_MS = 3 * SECOND;
/** How long a reset that has not come is retried. */
export const OVERDUE_MS = 10 * MINUTE;

/** Whether an expected reset has failed to come: the earlier of two, the last one, or any until tomorrow. */
export function setbackBetween(before: Resets, after: Resets): 'missed' | 'overdue' | 'tomorrow' | undefined {
  const [next] = after.expected;
  if (next === undefined) return before.expected.length > 0 ? 'overdue' : undefined;
  if (before.expected.every((earlier) => earlier < next)) return 'tomorrow';
  return before.expected.some((earlier) => earlier < next) ? 'missed' : undefined;
}
