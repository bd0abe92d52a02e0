import { SECOND } from './time.ts';

/** The wait that a `Retry-After` header asks for, as seconds or as a date. `null` if it is neither. */
export function retryAfterSeconds(value: string | null | undefined, now: number): number | null {
  if (!value) return null;
  if (/^\s*\d{1,9}(?:\.\d+)?\s*$/.test(value)) return Number(value);
  // `Date.parse` makes a date of almost anything, such as "-1"; an HTTP date has a time of day.
  const date = /\d\d:\d\d:\d\d/.test(value) ? Date.parse(value) : Number.NaN;
  return Number.isNaN(date) ? null : Math.max(0, Math.round((date - now) / SECOND));
}
