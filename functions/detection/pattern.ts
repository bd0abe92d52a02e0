import { mean, sum } from '../common/numbers.ts';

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
const SHORTEST_TOTAL_MINUTES = 20;
/** The chance that random failures are taken for a period, or for a fault that has turned total. */
const BY_CHANCE = 0.0002;
const DEVIATIONS_BY_CHANCE = 3.5;

/** Passes after the last failure may be the recovery, so they say nothing of the fault. */
export function duringFault(trials: Trial[]): Trial[] {
  return trials.slice(
    trials.findIndex(([, share]) => share > 0),
    trials.findLastIndex(([, share]) => share > 0) + 1,
  );
}

/** The unbroken run of failures at the end, if it is far longer than the fault used to give. */
export function turnedTotal(trials: Trial[]): Trial[] | undefined {
  const start = trials.findLastIndex(([, share]) => share < 1) + 1;
  const [before, run] = [duringFault(trials.slice(0, start)), trials.slice(start)];
  const failRate = (sum(before.map(([, share]) => share)) + 2) / (before.length + 4);
  const minutes = (run.at(-1)?.[0] ?? 0) - (run[0]?.[0] ?? 0);
  const wasPartial = before.some(([, share]) => share < 1);
  return wasPartial && minutes >= SHORTEST_TOTAL_MINUTES && failRate ** run.length < BY_CHANCE ? run : undefined;
}

/** If the failed minutes, folded into one cycle, all lie in one stretch with no pass among them: its share of the cycle. */
function shareOfCycle(period: number, minutes: [minute: number, failed: boolean][]): number | undefined {
  const cycle = new Map<number, boolean>();
  for (const [minute, failed] of minutes) {
    if (cycle.get(minute % period) === !failed) return undefined;
    cycle.set(minute % period, failed);
  }
  const round = [...cycle].toSorted(([a], [b]) => a - b).map(([, failed]) => failed);
  const edges = round.filter((failed, index) => failed !== round.at(index - 1)).length;
  return edges === 2 ? round.filter(Boolean).length / round.length : undefined;
}

function cycleOf(trials: Trial[]): { period: number; share: number } | undefined {
  const failedMinutes = new Set(trials.flatMap(([minute, share]) => (share > 0 ? minute : [])));
  const minutes = [...new Map(trials.map(([minute]) => [minute, failedMinutes.has(minute)]))];
  const span = Math.max(...failedMinutes) - Math.min(...failedMinutes);
  const longest = Math.min(LONGEST_PERIOD_MINUTES, span / (FEWEST_CYCLES - 1));
  const [cycle, another] = Array.from({ length: longest - 1 }, (_, index) => index + 2).flatMap((period) => {
    const share = shareOfCycle(period, minutes);
    return share === undefined ? [] : { period, share };
  });
  // The ways to place this many failures among these minutes. Fewer than period² of them would look periodic.
  const ways = [...failedMinutes].reduce((product, _, index) => (product * (minutes.length - index)) / (index + 1), 1);
  return cycle && !another && cycle.period ** 2 / ways < BY_CHANCE ? cycle : undefined;
}

/** Probes are denser after a pass, which skews a plain count where refusals keep to a cycle. */
function measure(trials: Trial[]): Pattern {
  const failed = trials.filter(([, share]) => share > 0);
  const cycle = failed.length < trials.length ? cycleOf(trials) : undefined;
  const share = (cycle?.share ?? failed.length / trials.length) * mean(failed.map(([, part]) => part));
  return { share, periodMinutes: cycle?.period ?? null };
}

/** Of one target's trials, or of several that share a fault. `null` if nearly all requests failed. */
export function patternOf(targets: Trial[][]): Pattern | null {
  const { share, periodMinutes } = measure(targets.flatMap((own) => turnedTotal(own) ?? duringFault(own)));
  return share < 0.95 ? { share: Math.max(1, Math.round(10 * share)) / 10, periodMinutes } : null;
}

/**
 * `byTime` lets each probe stand for the gap before it, so a few long gaps decide it. Counting every trial alike is
 * steadier, and is taken unless the two differ by more than chance, as they do when a fault has changed its strength.
 */
export function steadiedShare(trials: Trial[], byTime: number): number {
  const gaps = trials.slice(1).map(([minute], index) => minute - (trials[index]?.[0] ?? minute));
  const { share, periodMinutes } = measure(trials);
  // The first trial is there because it failed, so it says nothing of the share.
  const counted = periodMinutes ? share : (share * trials.length - 1) / gaps.length;
  const deviation = (Math.sqrt(counted * (1 - counted)) * Math.hypot(...gaps)) / sum(gaps);
  return Math.abs(counted - byTime) <= DEVIATIONS_BY_CHANCE * deviation ? counted : byTime;
}
