import { unique } from '../common/lists.ts';
import { sum } from '../common/numbers.ts';
import { MINUTE, overlapMs, type Period } from '../common/time.ts';
import type { Cause } from '../detection/causes.ts';

export interface ReportedOutage extends Period {
  cause: Cause;
  incident: string;
  /** The share of its time that was lost. */
  share: number;
  /** It was the monitor's own key, network or request that failed, which shows nothing about anyone else's. */
  isBlind: boolean;
  /** The limit that the reply stated. */
  limit: number | null;
  inferred: boolean;
}

export interface Stretch extends Period {
  state: Cause | 'up' | 'unknown';
  /** The share of it that was lost. */
  share: number;
}

function covers({ from, until }: Period, at: number): boolean {
  return from <= at && at < until;
}

/** Cuts a period into stretches that were each up, hit by one cause, or unknown. */
export function timelineOf(period: Period, watched: Period[], outages: ReportedOutage[], stopped: Period[]): Stretch[] {
  if (period.from >= period.until) return [];
  const edges = [...watched, ...outages, ...stopped]
    .flatMap(({ from, until }) => [from, until])
    .filter((at) => covers(period, at));
  const starts = unique([period.from, ...edges]).toSorted((a, b) => a - b);
  // Where two overlap, the later is what requests met first.
  const latestFirst = outages.toSorted((a, b) => b.from - a.from);
  return starts.map((from, index) => {
    const until = starts[index + 1] ?? period.until;
    const [latest, ...others] = latestFirst.filter((outage) => covers(outage, from));
    if (latest?.isBlind || stopped.some((gap) => covers(gap, from))) return { from, until, state: 'unknown', share: 0 };
    if (!latest)
      return { from, until, state: watched.some((stretch) => covers(stretch, from)) ? 'up' : 'unknown', share: 0 };
    const served = others.reduce((rest, { share, isBlind }) => (isBlind ? rest : rest * (1 - share)), 1 - latest.share);
    return { from, until, state: latest.cause, share: 1 - served };
  });
}

export function isDown(stretch: Stretch): stretch is Stretch & { state: Cause } {
  return stretch.state !== 'up' && stretch.state !== 'unknown';
}

/** The time that stretches lost, in all or within one period. An hour in which a quarter of requests fail loses 15. */
export function lostMinutesOf(stretches: Stretch[], within?: Period): number {
  return sum(stretches.map((stretch) => stretch.share * overlapMs(stretch, within ?? stretch))) / MINUTE;
}
