import { weekOf } from '../common/calendar.ts';
import { clamp, sum } from '../common/numbers.ts';
import { DAY, HOUR, MINUTE, type Period } from '../common/time.ts';
import type { Cause, Outcome } from '../detection/causes.ts';
import { evenIntervalMs } from '../probing/budget.ts';
import type { Target } from '../targets/fleet.ts';

/** Passing probes by latency, in buckets 10% wide from the bucket `first` on. A list keeps the target's row under 1 KB. */
export interface Latencies {
  first: number;
  counts: number[];
}

/** One target's week, summed up as it goes so that the report never reads single probes. */
export interface Tally {
  week: Period;
  probes: number;
  charged: number;
  latency: Latencies;
  /** Probes that were refused, by cause, without that becoming an incident. */
  strayRefusals: Partial<Record<Cause, number>>;
  /** The stretches in which probes were close enough together to tell, as minutes into the week. */
  watched: [number, number][];
}

const BUCKET_RATIO = 1.1;
const MOST_STRETCHES = 40;

export const NO_LATENCIES: Latencies = { first: 0, counts: [] };

export function withLatencies(before: Latencies, bucket: number, count: number): Latencies {
  const [from, until] =
    before.counts.length > 0 ? [before.first, before.first + before.counts.length] : [bucket, bucket];
  const first = Math.min(from, bucket);
  const counts = new Array<number>(Math.max(until, bucket + 1) - first).fill(0);
  counts.splice(from - first, before.counts.length, ...before.counts);
  return { first, counts: counts.with(bucket - first, (counts[bucket - first] ?? 0) + count) };
}

/** The longest gap between two probes that still counts as watched. */
export function longestWatchedGapMs(target: Target): number {
  return clamp(2.5 * evenIntervalMs(target), 10 * MINUTE, HOUR);
}

function withWatched(tally: Tally, period: Period): Tally {
  const { from, until } = tally.week;
  const minuteOf = (at: number): number => Math.round((clamp(at, from, until) - from) / MINUTE);
  const [start, end] = [minuteOf(period.from), minuteOf(period.until)];
  if (start >= end) return tally;
  const last = tally.watched.at(-1);
  const watched: Tally['watched'] =
    last && last[1] >= start
      ? [...tally.watched.slice(0, -1), [Math.min(last[0], start), end]]
      : [...tally.watched, [start, end]];
  if (watched.length <= MOST_STRETCHES) return { ...tally, watched };
  // Forgetting the shortest stretch errs towards unknown, never towards healthy.
  const shortest = watched.slice(0, -1).reduce((a, b) => (b[1] - b[0] < a[1] - a[0] ? b : a));
  return { ...tally, watched: watched.filter((stretch) => stretch !== shortest) };
}

export interface Counted {
  at: number;
  charged: boolean;
  cause: Outcome;
  latencyMs: number;
  /** What it adds to that count, or takes back from it. */
  strayRefusals: number;
  /** The time that this probe and the one before vouch for. */
  watched: Period | null;
}

/** The tally with one more probe, and the previous week's if this probe is the first of a new one. */
export function countProbe(
  earlier: Tally | null,
  probe: Counted,
  zone: string,
): { tally: Tally; finished: Tally | null } {
  const extend = (tally: Tally): Tally => (probe.watched ? withWatched(tally, probe.watched) : tally);
  const continues = earlier !== null && probe.at < earlier.week.until && earlier.week.until - probe.at < 8 * DAY;
  const tally = extend(
    continues
      ? earlier
      : { week: weekOf(probe.at, zone), probes: 0, charged: 0, latency: NO_LATENCIES, strayRefusals: {}, watched: [] },
  );
  let { latency } = tally;
  const strayRefusals = { ...tally.strayRefusals };
  if (probe.cause === 'ok') {
    const bucket = Math.round(Math.log(Math.max(1, probe.latencyMs)) / Math.log(BUCKET_RATIO));
    latency = withLatencies(latency, bucket, 1);
  } else {
    const count = (strayRefusals[probe.cause] ?? 0) + probe.strayRefusals;
    if (count > 0) strayRefusals[probe.cause] = count;
    else delete strayRefusals[probe.cause];
  }
  return {
    tally: {
      ...tally,
      latency,
      strayRefusals,
      probes: tally.probes + 1,
      charged: tally.charged + Number(probe.charged),
    },
    finished: earlier && !continues ? extend(earlier) : null,
  };
}

export function watchedPeriods({ week, watched }: Tally): Period[] {
  return watched.map(([from, until]) => ({ from: week.from + from * MINUTE, until: week.from + until * MINUTE }));
}

/** To within 5%. */
export function latencyQuantileMs(tallies: Tally[], share: number): number | null {
  const buckets = tallies
    .flatMap(({ latency }) => latency.counts.map((count, index) => [latency.first + index, count] as const))
    .toSorted(([a], [b]) => a - b);
  let remaining = share * sum(buckets.map(([, count]) => count));
  for (const [bucket, count] of buckets) {
    remaining -= count;
    if (remaining <= 0) return Math.round(BUCKET_RATIO ** bucket);
  }
  return null;
}
