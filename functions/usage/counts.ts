import { sum } from '../common/numbers.ts';
import { HOUR, MINUTE, type Period, startOfMinute } from '../common/time.ts';

export type UsageSource = 'google' | 'applications';

/** One target's quota day. Each list has a figure for each hour since `from`, up to the last that had any. */
export interface UsageDay {
  from: number;
  /** Requests that were served. */
  requests: number[];
  inputTokens: number[];
  refusals: number[];
  /** The busiest minute, where minutes were counted. */
  peakRpm?: number;
  peakTpm?: number;
  /** When the day's quota was used up. */
  spentAt?: number;
  /** The requests that were served before a change of tier, and so count against another quota. */
  otherTiers?: number;
  /** Requests by the service that reported them. */
  services?: Record<string, number>;
}

/** What one source has counted of one target. */
export interface Counts {
  /** The time up to which it has counted; 0 if it never has. */
  asOf: number;
  /** Today, and an earlier day until it has been filed and no more can come for it. */
  days: UsageDay[];
  /** The requests of each of the last 60 minutes, oldest first, up to the one in which `asOf` falls. */
  minutes: number[];
  /** Their input tokens. */
  tokenMinutes?: number[];
  /** The requests of each hour on a usual day like this one. */
  usual: number[] | null;
}

const MINUTES_KEPT = 60;

export function noCounts(): Counts {
  return { asOf: 0, days: [], minutes: [], usual: null };
}

export function emptyDay(from: number): UsageDay {
  return { from, requests: [], inputTokens: [], refusals: [] };
}

export function hourOf(day: Pick<Period, 'from'>, at: number): number {
  return Math.floor((at - day.from) / HOUR);
}

/** The counts' own day that starts at `from`, which is added to them if need be. */
export function dayIn(counts: Counts, from: number): UsageDay {
  const known = counts.days.find((day) => day.from === from);
  const day = known ?? emptyDay(from);
  if (!known) counts.days.push(day);
  return day;
}

export function addTo(hours: number[], hour: number, count: number): void {
  if (count === 0) return;
  while (hours.length <= hour) hours.push(0);
  hours[hour] = (hours[hour] ?? 0) + count;
}

/** How many minutes before the last one of the counts a time lies. */
function minutesBack({ asOf }: Pick<Counts, 'asOf'>, at: number): number {
  return (startOfMinute(asOf - 1) - startOfMinute(at)) / MINUTE;
}

export type Minutes = Required<Pick<Counts, 'minutes' | 'tokenMinutes'>>;

/** The counts' minutes, as they would stand at another `asOf`. Those from `forgetFrom` on are left empty. */
export function minutesAsOf(counts: Counts, asOf: number, forgetFrom = Number.POSITIVE_INFINITY): Minutes {
  const kept = (forgetFrom - asOf) / MINUTE + MINUTES_KEPT;
  const shifted = (list: number[] = []): number[] => {
    const first = list.length - minutesBack(counts, asOf - 1) - MINUTES_KEPT;
    return new Array<number>(MINUTES_KEPT).fill(0).map((_, index) => (index < kept && list[first + index]) || 0);
  };
  return { minutes: shifted(counts.minutes), tokenMinutes: shifted(counts.tokenMinutes) };
}

export function addToMinute(counts: Counts, at: number, requests: number, tokens: number): void {
  const back = minutesBack(counts, at);
  if (back < 0 || back >= MINUTES_KEPT) return;
  addTo(counts.minutes, MINUTES_KEPT - 1 - back, requests);
  counts.tokenMinutes ??= new Array<number>(MINUTES_KEPT).fill(0);
  addTo(counts.tokenMinutes, MINUTES_KEPT - 1 - back, tokens);
}

/** Two counts of the same day. Each is a lower bound, so the larger is taken, and they are never added. */
export function largerOf(a: UsageDay, b: UsageDay): UsageDay {
  const larger = (list: 'requests' | 'inputTokens' | 'refusals'): number[] => {
    // A day that has been summed up can only be compared whole.
    if (a[list].length === 1 || b[list].length === 1) return sum(a[list]) >= sum(b[list]) ? a[list] : b[list];
    const length = Math.max(a[list].length, b[list].length);
    return Array.from({ length }, (_, hour) => Math.max(a[list][hour] ?? 0, b[list][hour] ?? 0));
  };
  return { ...b, ...a, requests: larger('requests'), inputTokens: larger('inputTokens'), refusals: larger('refusals') };
}

/** The largest counts first. */
export function topUsers(counts: Record<string, number>[], most: number): [name: string, requests: number][] {
  const totals = new Map<string, number>();
  for (const [name, count] of counts.flatMap(Object.entries<number>)) totals.set(name, (totals.get(name) ?? 0) + count);
  return [...totals].toSorted(([, a], [, b]) => b - a).slice(0, most);
}
