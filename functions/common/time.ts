export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const WEEK = 7 * DAY;

/** Epoch milliseconds, `from` included and `until` not. */
export interface Period {
  from: number;
  until: number;
}

export function startOfMinute(at: number): number {
  return at - (at % MINUTE);
}

export function startOfHour(at: number): number {
  return at - (at % HOUR);
}

export function secondOfMinute(at: number): number {
  return (at % MINUTE) / SECOND;
}

export function iso(at: number): string;
export function iso(at: number | null): string | null;
export function iso(at: number | null): string | null {
  return at === null ? null : new Date(at).toISOString();
}

export function overlapMs(a: Period, b: Period): number {
  return Math.max(0, Math.min(a.until, b.until) - Math.max(a.from, b.from));
}

/** The first of some times that is still to come. */
export function earliestAfter(now: number, times: (number | undefined)[]): number | null {
  const upcoming = times.filter((at): at is number => at !== undefined && at > now);
  return upcoming.length > 0 ? Math.min(...upcoming) : null;
}
