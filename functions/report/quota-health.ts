import { groupBy } from '../common/lists.ts';
import { median, quantile, sum } from '../common/numbers.ts';
import { DAY, type Period, WEEK } from '../common/time.ts';
import type { KeyUse } from '../google/project.ts';
import type { Target } from '../targets/fleet.ts';
import { topUsers, type UsageDay, type UsageSource } from '../usage/counts.ts';

export type SourcedDay = UsageDay & { source: UsageSource };

/** One target's use of its quota in a week. A quota day belongs to the weekday that holds its noon. */
export interface QuotaHealth {
  /** `applications` if any of it is a lower bound. */
  source: UsageSource;
  /** Monday first; `null` where nothing was counted. */
  days: (number | null)[];
  peakRequests: number;
  /** Of the daily limit, on the busiest day. */
  peakShare: number | null;
  peakRpm: number | null;
  peakTpm: number | null;
  /** Days from before the install are known only by the hour, so their busiest minutes are missing. */
  lacksMinutes: boolean;
  inputTokens: number;
  refusals: number;
  /** Of the median day, against the week before: 0.1 is 10% more. */
  growth: number | null;
  /** When that growth would bring an ordinary busy day to the limit, if that is within a quarter. */
  reachesLimitAt: number | null;
  services: [name: string, requests: number][];
  /** Of all the project's models. */
  keys: [name: string, requests: number][];
}

const MOST_USERS = 3;
const FEWEST_DAYS_TO_COMPARE = 5;
const NOTABLE_GROWTH = 0.05;
const LONGEST_OUTLOOK_MS = 13 * WEEK;

function isIn(week: Period, dayStart: number): boolean {
  return dayStart + DAY / 2 >= week.from && dayStart + DAY / 2 < week.until;
}

function peakOf(values: (number | undefined)[]): number | null {
  return Math.max(0, ...values.map((value) => value ?? 0)) || null;
}

/** Medians, so that one runaway job is not taken for growth. */
function growthOf(days: SourcedDay[], before: SourcedDay[]): number | null {
  const isComparable = groupBy([...days, ...before], ({ source }) => source).size === 1;
  const [now, earlier] = [days, before].map((some) => median(some.map(({ requests }) => sum(requests))));
  return isComparable && Math.min(days.length, before.length) >= FEWEST_DAYS_TO_COMPARE && earlier
    ? (now ?? 0) / earlier - 1
    : null;
}

/** `period` is as much of the week as has passed. `null` if nothing counted the target's requests in it. */
export function quotaHealthOf(
  { rpd }: Target,
  usage: SourcedDay[],
  keyUse: KeyUse | null,
  week: Period,
  period: Period,
): QuotaHealth | null {
  const days = usage.filter(({ from }) => isIn(week, from));
  if (days.length === 0) return null;
  const totals = days.map(({ requests }) => sum(requests));
  const limit = typeof rpd === 'number' ? rpd : null;
  const before = usage.filter(({ from }) => isIn(week, from + WEEK));
  const growth = period.until < week.until ? null : growthOf(days, before);
  const busyDay = quantile(totals, 0.7) ?? 0;
  const leftMs =
    limit && growth !== null && growth >= NOTABLE_GROWTH && busyDay < limit
      ? ((limit - busyDay) / busyDay) * (1 + 1 / growth) * WEEK
      : null;
  const byWeekday = new Map(
    days.map(({ from }, index) => [Math.floor((from + DAY / 2 - week.from) / DAY), totals[index]]),
  );
  const keyDays = Object.entries<Record<string, number>>(keyUse?.days ?? {}).flatMap(([from, keys]) =>
    isIn(week, Number(from)) ? [keys] : [],
  );
  return {
    source: days.every(({ source }) => source === 'google') ? 'google' : 'applications',
    days: Array.from({ length: 7 }, (_, weekday) => byWeekday.get(weekday) ?? null),
    peakRequests: Math.max(...totals),
    peakShare: limit && Math.max(...totals) / limit,
    peakRpm: peakOf(days.map(({ peakRpm }) => peakRpm)),
    peakTpm: peakOf(days.map(({ peakTpm }) => peakTpm)),
    lacksMinutes: days.some(({ requests, peakRpm }) => peakRpm === undefined && sum(requests) > 0),
    inputTokens: sum(days.flatMap(({ inputTokens }) => inputTokens)),
    refusals: sum(days.flatMap(({ refusals }) => refusals)),
    growth,
    reachesLimitAt: leftMs !== null && leftMs <= LONGEST_OUTLOOK_MS ? Math.round(week.until + leftMs) : null,
    services: topUsers(
      days.map(({ services }) => services ?? {}),
      MOST_USERS,
    ),
    keys: topUsers(keyDays, MOST_USERS),
  };
}
