import { HOUR, MINUTE, SECOND } from '../common/time.ts';
import { canConfirm, dailyBudget, minuteCap } from '../probing/budget.ts';
import { routineIntervalMs } from '../probing/routine.ts';
import { METADATA_CHECK_MS } from '../probing/schedule.ts';
import { type Fleet, scopeOf, type Target } from '../targets/fleet.ts';

/** What follows from the config for one target. The times to notice are averages, and `null` where probes cannot tell. */
export interface TargetPlan {
  target: Target;
  budget: number;
  minuteCap: number;
  intervalMs: number | null;
  noticeMs: { daily: number | null; perMinute: number | null; overload: number | null; key: number };
  tooSmall: boolean;
  fallbackUnwatched: boolean;
}

/** Most outages would start and end between two probes. */
export function isTooSparse(target: Target): boolean {
  return !target.probe || routineIntervalMs(target) > HOUR;
}

function overloadConfirmMs(target: Target): number {
  const waitsForCap = Math.floor(4 / minuteCap(target));
  return Math.max(20 * SECOND, waitsForCap * MINUTE);
}

export function planFor(fleet: Fleet, target: Target): TargetPlan {
  const intervalMs = target.probe ? routineIntervalMs(target) : null;
  const wait = intervalMs === null ? null : intervalMs / 2;
  const confirms = wait !== null && canConfirm(target);
  const siblings = fleet.within(scopeOf(target, 'model'));
  // Every probe goes late in a minute, so no number of siblings looks more often than that.
  const sharedWait = (): number => Math.max(MINUTE, 1 / siblingRate(siblings)) / 2;
  return {
    target,
    budget: dailyBudget(target),
    minuteCap: minuteCap(target),
    intervalMs,
    noticeMs: {
      daily: wait,
      perMinute: confirms ? wait + 2 * MINUTE : null,
      overload: confirms ? sharedWait() + overloadConfirmMs(target) : null,
      key: Math.min(wait ?? METADATA_CHECK_MS, METADATA_CHECK_MS / 2),
    },
    tooSmall: isTooSparse(target),
    fallbackUnwatched: target.fallback !== null && !fleet.target(`${target.project}/${target.fallback}`),
  };
}

/** Enough siblings to fill every minute, and no need to count further. */
const MOST_SIBLINGS_COUNTED = 120;

function siblingRate(siblings: Target[]): number {
  const watching = siblings.slice(0, MOST_SIBLINGS_COUNTED).filter(({ probe }) => probe);
  return watching.reduce((rate, sibling) => rate + 1 / routineIntervalMs(sibling), 0);
}
