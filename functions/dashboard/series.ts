import { DAY, HOUR, MINUTE, type Period, startOfMinute } from '../common/time.ts';
import type { Usage } from '../usage/usage.ts';
import type { Chart, Series } from './chart.ts';

/** A limit that is further above the traffic would flatten it to nothing. */
const MOST_HEADROOM = 10;

export interface TimedProbe {
  at: number;
  latencyMs: number;
  cause: string;
}

function cumulative(hours: number[], { from, until }: Period): Series['points'] {
  const points: Series['points'] = [[from, 0]];
  for (let hour = 0, total = 0; from + hour * HOUR < until; hour++) {
    total += hours[hour] ?? 0;
    points.push([Math.min(until, from + (hour + 1) * HOUR), total]);
  }
  return points;
}

function chartOf({ from, until }: Period, unit: string, all: Series[]): Chart {
  return { from, until, unit, series: all.filter(({ points }) => points.length > 0) };
}

function limitLine({ from, until }: Period, limit: number | null): Series {
  return {
    label: 'Limit',
    style: 'limit',
    points:
      limit === null
        ? []
        : [
            [from, limit],
            [until, limit],
          ],
  };
}

export function dayChart({ day, today, asOf, limit, forecast, recent, requests, used }: Usage): Chart {
  const counted = cumulative(today.requests, { from: day.from, until: forecast?.path[0]?.[0] ?? asOf });
  // Requests from before a change of tier count against another quota.
  const points = counted.map(([at, total]): [number, number] => [at, Math.max(0, total - (requests - used))]);
  return chartOf(day, 'requests', [
    { label: 'Used', style: 'used', points },
    { label: 'Forecast', style: 'forecast', points: limit !== null && used >= limit ? [] : (forecast?.path ?? []) },
    { label: 'Usual day', style: 'usual', points: recent?.usual ? cumulative(recent.usual, day) : [] },
    limitLine(day, limit),
  ]);
}

/** `counts` are of the minutes up to the one in which `asOf` falls. */
export function minuteChart(counts: number[], asOf: number, unit: string, limit: number | null): Chart {
  const last = startOfMinute(asOf - 1);
  const period = { from: last - counts.length * MINUTE, until: last + MINUTE };
  return chartOf(period, unit, [
    {
      label: 'Served',
      style: 'bars',
      points: counts.map((count, index) => [period.from + (index + 1) * MINUTE, count]),
    },
    limitLine(period, limit !== null && limit <= MOST_HEADROOM * Math.max(...counts) ? limit : null),
  ]);
}

export function latencyChart(probes: TimedProbe[], now: number): Chart {
  const pointsOf = (passed: boolean): Series['points'] =>
    probes.filter(({ cause }) => (cause === 'ok') === passed).map(({ at, latencyMs }) => [at, Math.round(latencyMs)]);
  const from = Math.max(now - DAY, Math.min(now - HOUR, probes[0]?.at ?? now));
  return chartOf({ from, until: now }, 'ms', [
    { label: 'Passed', style: 'passed', points: pointsOf(true) },
    { label: 'Failed', style: 'failed', points: pointsOf(false) },
  ]);
}
