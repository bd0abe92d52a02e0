import { sum } from '../common/numbers.ts';

/** A trial's clock minute, counted from 1970, and the share of its requests that failed. A pass has 0. */
export type Trial = [minute: number, failedShare: number];

/** How a fault that lets requests through behaves. */
export interface Pattern {
  /** The share of requests refused, to the nearest tenth. */
  share: number;
  periodMinutes: number | null;
}

const LONGEST_PERIOD_MINUTES = 60;
const FEWEST_CYCLES = 3;
/** The chance that random failures are taken for a period. */
const FALSE_PERIOD = 0.0002;

/** Passes after the last failure may be the recovery, so they say nothing of the fault. */
export function duringFault(trials: Trial[]): Trial[] {
  return trials.slice(
    trials.findIndex(([, share]) => share > 0),
    trials.findLastIndex(([, share]) => share > 0) + 1,
  );
}

/** Whether, folded into one cycle, the failed minutes all lie in one stretch and the others outside it. */
function repeatsEvery(period: number, minutes: [minute: number, failed: boolean][]): boolean {
  const cycle = new Map<number, boolean>();
  for (const [minute, failed] of minutes) {
    if (cycle.get(minute % period) === !failed) return false;
    cycle.set(minute % period, failed);
  }
  const round = [...cycle].toSorted(([a], [b]) => a - b).map(([, failed]) => failed);
  return round.filter((failed, index) => failed !== round.at(index - 1)).length === 2;
}

function periodOf(trials: Trial[]): number | null {
  const failedMinutes = new Set(trials.flatMap(([minute, share]) => (share > 0 ? minute : [])));
  const minutes = [...new Map(trials.map(([minute]) => [minute, failedMinutes.has(minute)]))];
  const span = Math.max(...failedMinutes) - Math.min(...failedMinutes);
  // The ways to place this many failures among these minutes. Fewer than period² of them would look periodic.
  const ways = [...failedMinutes].reduce((product, _, index) => (product * (minutes.length - index)) / (index + 1), 1);
  const fitting = Array.from({ length: LONGEST_PERIOD_MINUTES - 1 }, (_, index) => index + 2).filter(
    (period) => period * (FEWEST_CYCLES - 1) <= span && repeatsEvery(period, minutes),
  );
  const [period, another] = fitting;
  return period && !another && period ** 2 / ways < FALSE_PERIOD ? period : null;
}

/** Of one target's trials, or of several that share a fault. `null` if nearly all requests failed. */
export function patternOf(targets: Trial[][]): Pattern | null {
  const trials = targets.flatMap(duringFault);
  const share = Math.max(1, Math.round((10 * sum(trials.map(([, failed]) => failed))) / trials.length)) / 10;
  return share < 1 ? { share, periodMinutes: periodOf(trials) } : null;
}
