import { weekOf } from '../common/calendar.ts';
import { unique } from '../common/lists.ts';
import { median, sum } from '../common/numbers.ts';
import { DAY, HOUR, type Period } from '../common/time.ts';
import { largerOf, type UsageDay, type UsageSource } from './counts.ts';

/** One target's finished days, oldest first, as each source counted them. */
export type PastDays = Record<UsageSource, UsageDay[]>;

export const SHAPE_DAYS = 14;
/** The report on last week, which may be asked for a week later, compares it with the one before. */
export const DAYS_KEPT = 24;
const FEWEST_LIKE_DAYS = 2;

export function noPastDays(): PastDays {
  return { google: [], applications: [] };
}

/** Only the requests of recent days are kept by the hour. */
export function withDays(earlier: UsageDay[], days: UsageDay[], now: number): UsageDay[] {
  const total = (hours: number[]): number[] => (hours.length > 1 ? [sum(hours)] : hours);
  return [...new Map([...earlier, ...days].map((day) => [day.from, day])).values()]
    .filter(({ from }) => now - from < DAYS_KEPT * DAY)
    .toSorted((a, b) => a.from - b.from)
    .map((day) => ({
      ...day,
      requests: now - day.from > (SHAPE_DAYS + 2) * DAY ? total(day.requests) : day.requests,
      inputTokens: total(day.inputTokens),
      refusals: total(day.refusals),
    }));
}

/** One series of days: Google's, and what applications reported where those are missing or stop at `googleAsOf`. */
export function seriesOf(
  { google, applications }: PastDays,
  googleAsOf: number,
): (UsageDay & { source: UsageSource })[] {
  const starts = unique([...google, ...applications].map(({ from }) => from)).toSorted((a, b) => a - b);
  return starts.map((from) => {
    const [counted, reported] = [google, applications].map((days) => days.find((day) => day.from === from));
    if (counted && (!reported || googleAsOf >= from + DAY))
      return { ...counted, services: reported?.services, source: 'google' };
    return { ...largerOf(counted ?? (reported as UsageDay), reported as UsageDay), source: 'applications' };
  });
}

function isWeekend(at: number, zone: string): boolean {
  return at >= weekOf(at, zone).until - 2 * DAY;
}

/** For each hour of `today`, its median on past days, weekdays and weekends apart. `null` with no whole day to go by. */
export function usualDay(days: UsageDay[], today: Period, zone: string): number[] | null {
  const past = days.filter(({ from }) => from < today.from && today.from - from <= SHAPE_DAYS * DAY + HOUR);
  // Counting may have begun in the middle of the first day.
  const whole = past.filter((day) => day.requests.length > 1 && (day !== days[0] || (day.requests[0] ?? 0) > 0));
  // A day that ran out shows nothing of the demand after that.
  const unspent = whole.filter(({ spentAt }) => spentAt === undefined);
  const usable = unspent.length > 0 ? unspent : whole;
  if (usable.length === 0) return null;
  return Array.from({ length: Math.round((today.until - today.from) / HOUR) }, (_, hour) => {
    const weekend = isWeekend(today.from + hour * HOUR, zone);
    const like = usable.filter(({ from }) => isWeekend(from + hour * HOUR, zone) === weekend);
    const counts = (like.length >= FEWEST_LIKE_DAYS ? like : usable).map(
      ({ requests }) => requests[Math.min(hour, 23)] ?? 0,
    );
    return Math.round(median(counts));
  });
}
