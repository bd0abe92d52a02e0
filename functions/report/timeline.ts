import { unique } from '../common/lists.ts';
import type { Period } from '../common/time.ts';
import type { Cause } from '../detection/causes.ts';

export interface Outage extends Period {
  cause: Cause;
  incident: string;
  /** The limit that the reply stated. */
  limit: number | null;
  inferred: boolean;
}

export interface Stretch extends Period {
  state: Cause | 'up' | 'unknown';
}

function covers({ from, until }: Period, at: number): boolean {
  return from <= at && at < until;
}

/** Cuts a period into stretches that were each up, lost to one cause, or unknown. */
export function timelineOf(period: Period, watched: Period[], outages: Outage[], stopped: Period[]): Stretch[] {
  const edges = [...watched, ...outages, ...stopped]
    .flatMap(({ from, until }) => [from, until])
    .filter((at) => covers(period, at));
  const starts = unique([period.from, ...edges]).toSorted((a, b) => a - b);
  // Where two overlap, the later is what requests met.
  const latestFirst = outages.toSorted((a, b) => b.from - a.from);
  return starts.map((from, index) => {
    const cause = latestFirst.find((outage) => covers(outage, from))?.cause;
    const state = cause ?? (watched.some((stretch) => covers(stretch, from)) ? 'up' : 'unknown');
    // With no reply, the monitor was blind: that shows nothing about Gemini.
    const isBlind = state === 'unreachable' || stopped.some((gap) => covers(gap, from));
    return { from, until: starts[index + 1] ?? period.until, state: isBlind ? 'unknown' : state };
  });
}

export function isDown(stretch: Stretch): stretch is Stretch & { state: Cause } {
  return stretch.state !== 'up' && stretch.state !== 'unknown';
}
