import { clamp, mean, median, sum } from '../common/numbers.ts';
import { HOUR, MINUTE, type Period } from '../common/time.ts';
import { type Counts, hourOf } from './counts.ts';

// The rest of the day is expected to follow the usual day, scaled to the last few hours, plus any surge under way.

export interface Forecast {
  /** The requests that would be used by the reset, were there no limit. */
  atReset: number;
  runsOutAt: number | null;
  /** The way there: times about an hour apart, each with the requests used by then. */
  path: [at: number, used: number][];
  /** The pace of the last few minutes. */
  perMinute: number;
  /** Traffic well above the usual that is still going on, and when the quota runs out if it never stops. */
  surge: { since: number; runsOutAt: number | null } | null;
  /** It rests on past days, and not only on today. */
  hasHistory: boolean;
}

interface Today extends Omit<Counts, 'days'> {
  day: Period;
  hours: number[];
  used: number;
  limit: number | null;
}

const LEVEL_HOURS = 5;
/** Added to both sides of a ratio of counts, so that a few requests in a quiet hour do not double the day. */
const FEW_REQUESTS = 10;
const PACE_MINUTES = 5;
/** Until it is this old, a surge is probably a short batch. */
export const YOUNG_SURGE_MS = 30 * MINUTE;
/** A surge is expected to go on for this long while it is young, and then for this many times its age. */
const SURGE_LASTS = { youngMs: 35 * MINUTE, times: 3 };
const FEWEST_HIGH_MINUTES = 3;
/** In standard deviations of a count of random arrivals. */
const SURGE_SIGNIFICANCE = 4;
const SMALLEST_SURGE = 0.5;
const HOUR_VARIES = 1.1;
const STEP_MS = 5 * MINUTE;

/** The hours of today that have passed, or mostly passed, latest first: each one's index and its count for a whole hour. */
function recentHours({ day, hours, asOf }: Today): [hour: number, count: number][] {
  const last = hourOf(day, asOf - HOUR / 3);
  return Array.from({ length: Math.min(LEVEL_HOURS, last + 1) }, (_, back) => {
    const hour = last - back;
    return [hour, (hours[hour] ?? 0) / Math.min(1, (asOf - day.from) / HOUR - hour)];
  });
}

/** The requests a minute to expect at each time of today, were there no surge. */
function baselineOf(today: Today): (at: number) => number {
  const { day, usual, minutes } = today;
  const recent = recentHours(today);
  const lately = 60 * mean(minutes.slice(-20));
  if (!usual) {
    const counts = [...recent.slice(0, 3).map(([, count]) => count), 60 * mean(minutes.slice(0, 30))];
    // One burst can be in two of the four, so the lower of the middle ones is taken.
    const middle = counts.toSorted((a, b) => a - b)[Math.floor((counts.length - 1) / 2)] ?? 0;
    const pace = Math.min(middle, 1.25 * lately + FEW_REQUESTS) / 60;
    return () => pace;
  }
  const usualAt = (at: number): number => usual[Math.max(0, hourOf(day, at))] ?? usual.at(-1) ?? 0;
  const ratio = (count: number, expected: number): number => (count + FEW_REQUESTS) / (expected + FEW_REQUESTS);
  const ratios = recent.map(([hour, count]) => ratio(count, usual[hour] ?? 0));
  // The median passes over an hour that held a batch, and the cap forgets a long job as soon as it has stopped.
  const level = Math.min(
    median(ratios.length < 3 ? [...ratios, 1, 1] : ratios),
    Math.max(1, 1.5 * ratio(lately, usualAt(today.asOf))),
  );
  return (at) => (level * usualAt(at)) / 60;
}

/** The places of the minutes that carry a run. One burst is no pace, and bursts at intervals are. */
function highMinutes(run: number[]): number[] {
  const least = mean(run) / 2;
  return [...run.keys()].filter((index) => (run[index] ?? 0) >= least);
}

/** The extra requests of the run of latest minutes that stands out most from the baseline, if that is more than chance. */
function standingOut({ minutes, asOf }: Today, baseline: (at: number) => number): number[] | undefined {
  const extra: number[] = [];
  const runs: { length: number; score: number }[] = [];
  let [total, expected] = [0, 0];
  for (const count of minutes.toReversed()) {
    const usual = baseline(asOf - (extra.length + 1) * MINUTE);
    const length = extra.unshift(count - usual);
    [total, expected] = [total + count - usual, expected + usual];
    if (total >= Math.max(FEW_REQUESTS, SMALLEST_SURGE * expected, SURGE_SIGNIFICANCE * Math.sqrt(expected + 1)))
      runs.push({ length, score: total / Math.sqrt(length) });
  }
  const best = runs
    .toSorted((a, b) => b.score - a.score)
    .find(({ length }) => highMinutes(extra.slice(-length)).length >= FEWEST_HIGH_MINUTES);
  return best && extra.slice(-best.length);
}

/** How long a surge has gone on that is older than the minutes that are kept, from what it has added to each hour. */
function minutesOfSurge({ day, hours, asOf }: Today, baseline: (at: number) => number, perMinute: number): number {
  let total = 0;
  for (let hour = hourOf(day, asOf - 1); hour >= 0; hour--) {
    const from = day.from + hour * HOUR;
    const length = Math.min(HOUR, asOf - from) / MINUTE;
    const minutes = clamp(((hours[hour] ?? 0) - length * baseline(from)) / perMinute, 0, length);
    total += minutes;
    if (minutes < length / 2) break;
  }
  return Math.round(total);
}

/** What the usual day has yet to bring, from the start of the hour of `from` to the end of this one. */
function stillUsual({ day, hours, asOf }: Today, baseline: (at: number) => number, from: number): number {
  const first = Math.max(0, hourOf(day, from));
  const span = Array.from({ length: hourOf(day, asOf - 1) - first + 1 }, (_, index) => first + index);
  return sum(span.map((hour) => HOUR_VARIES * 60 * baseline(day.from + hour * HOUR) - (hours[hour] ?? 0)));
}

function surgeOf(today: Today, baseline: (at: number) => number): { perMinute: number; lastedMs: number } | null {
  const run = standingOut(today, baseline);
  if (!run) return null;
  // Past days are kept by the hour, so a job that runs every day stands out from its hour's mean until it outgrows it.
  if (today.usual && stillUsual(today, baseline, today.asOf - run.length * MINUTE) > 0) return null;
  const highs = highMinutes(run);
  const longestGap = Math.max(...highs.map((place, index) => place - (highs[index - 1] ?? place)));
  // It has ended once it has been quiet for longer than it ever was before.
  if (run.length - 1 - (highs.at(-1) ?? 0) > longestGap) return null;
  const perMinute = mean(run.slice(highs[0]));
  const fillsMinutes = run.length + longestGap > today.minutes.length;
  return {
    perMinute,
    lastedMs: MINUTE * Math.max(run.length, fillsMinutes ? minutesOfSurge(today, baseline, perMinute) : 0),
  };
}

function project(
  { day, asOf, used, limit }: Today,
  paceAt: (at: number) => number,
): Pick<Forecast, 'atReset' | 'runsOutAt' | 'path'> {
  const path: Forecast['path'] = [];
  let total = used;
  let runsOutAt: number | null = null;
  for (let at = Math.max(asOf, day.from); at < day.until; at += STEP_MS) {
    if (at - (path.at(-1)?.[0] ?? 0) >= HOUR) path.push([at, Math.round(total)]);
    const pace = paceAt(at);
    const added = (pace * Math.min(STEP_MS, day.until - at)) / MINUTE;
    if (limit !== null && total < limit && total + added >= limit)
      runsOutAt = Math.round(at + ((limit - total) / pace) * MINUTE);
    total += added;
  }
  const atReset = Math.round(total);
  return { atReset, runsOutAt, path: [...path, [day.until, atReset]] };
}

export function forecastOf(today: Today): Forecast {
  const { asOf, minutes, usual } = today;
  const baseline = baselineOf(today);
  const surge = surgeOf(today, baseline);
  const hourEnd = today.day.from + (hourOf(today.day, asOf - 1) + 1) * HOUR;
  // What this hour has had early will not come again.
  const restOfHour = usual && !surge ? Math.max(0, stillUsual(today, baseline, asOf - 1)) : Number.POSITIVE_INFINITY;
  const expected = (at: number): number =>
    at < hourEnd ? Math.min(baseline(at), (restOfHour * MINUTE) / (hourEnd - asOf)) : baseline(at);
  const withSurgeFor = (ms: number): ReturnType<typeof project> =>
    project(today, (at) => expected(at) + (surge && at < asOf + ms ? surge.perMinute : 0));
  const ageMs = surge?.lastedMs ?? 0;
  return {
    ...withSurgeFor(ageMs < YOUNG_SURGE_MS ? SURGE_LASTS.youngMs : SURGE_LASTS.times * ageMs),
    perMinute: mean(minutes.slice(-PACE_MINUTES)),
    surge: surge && { since: asOf - surge.lastedMs, runsOutAt: withSurgeFor(Number.POSITIVE_INFINITY).runsOutAt },
    hasHistory: usual !== null,
  };
}
