import { periodAround } from '../../common/calendar.ts';
import type { Period } from '../../common/time.ts';

const PACIFIC = 'America/Los_Angeles';

/** Google's quota day: midnight to midnight Pacific time, so 23 or 25 hours twice a year. */
export function quotaDay(at: number): Period {
  return periodAround(at, PACIFIC, 'day');
}

export function billingMonth(at: number): Period {
  return periodAround(at, PACIFIC, 'month');
}
