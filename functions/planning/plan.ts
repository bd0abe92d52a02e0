import { sum } from '../common/numbers.ts';
import { HOUR, MINUTE } from '../common/time.ts';
import type { Family } from '../detection/causes.ts';
import { PARAMETERS, weightsFor } from '../detection/sequential-test.ts';
import { canConfirm, dailyBudget, minuteCap } from '../probing/budget.ts';
import { CONFIRM_GAP_MS, passesFollowed } from '../probing/follow-up.ts';
import { routineIntervalMs } from '../probing/routine.ts';
import { METADATA_CHECK_MS } from '../probing/schedule.ts';
import { type Fleet, fallbackIdOf, scopeOf, type Target } from '../targets/fleet.ts';

/** The partial faults that a plan gives times for: the share of requests that each refuses. */
export const PARTIAL_SHARE = { perMinute: 0.5, overload: 0.3 };

/** What follows from the config for one target. The times to notice are averages, and `null` where probes cannot tell. */
export interface TargetPlan {
  target: Target;
  budget: number;
  minuteCap: number;
  intervalMs: number | null;
  noticeMs: Record<'daily' | 'perMinute' | 'partialPerMinute' | 'overload' | 'partialOverload', number | null> & {
    key: number;
  };
  tooSmall: boolean;
  fallbackUnwatched: boolean;
}

/** Enough siblings to fill every minute, and no need to count further. */
const MOST_SIBLINGS_COUNTED = 120;
const NEGLIGIBLE = 1e-4;

/** Most outages would start and end between two probes. */
export function isTooSparse(target: Target): boolean {
  return !target.probe || routineIntervalMs(target) > HOUR;
}

/**
 * Follows the detector's score from a first failure through every way that the trials can go. Gives the chance that it
 * confirms the fault and is not dismissed, and the time that it takes to do either.
 */
function afterFirstFailure(
  fleet: Fleet,
  target: Target,
  family: Family,
  share: number,
): { confirms: number; ms: number } {
  const { failure, pass, threshold } = weightsFor(family, fleet.targets.length);
  const [cap, intervalMs] = [minuteCap(target), routineIntervalMs(target)];
  const gapMs = (trial: number): number =>
    PARAMETERS[family].trial === 'minute'
      ? MINUTE
      : trial % cap === 0
        ? Math.max(CONFIRM_GAP_MS.noisy, MINUTE - (cap - 1) * CONFIRM_GAP_MS.noisy)
        : CONFIRM_GAP_MS.noisy;
  let paths = [{ score: failure, passes: 0, chance: 1 }];
  const result = { confirms: 0, ms: 0 };
  for (let trial = 1; sum(paths.map(({ chance }) => chance)) > NEGLIGIBLE; trial++) {
    const next = new Map<string, (typeof paths)[number]>();
    const reach = (score: number, passes: number, chance: number): void => {
      const key = `${score} ${passes}`;
      if (score >= threshold) result.confirms += chance;
      else if (score > 0) next.set(key, { score, passes, chance: chance + (next.get(key)?.chance ?? 0) });
    };
    for (const { score, passes, chance } of paths) {
      const followed = passesFollowed(target, score + passes * pass > failure ? 2 : 1);
      result.ms += chance * (passes < followed ? gapMs(trial) : intervalMs);
      reach(score + failure, 0, chance * share);
      reach(score - pass, passes + 1, chance * (1 - share));
    }
    paths = [...next.values()];
  }
  return result;
}

/** `lookMs` is the time between the probes that could meet the fault first. */
function noticeMs(fleet: Fleet, target: Target, family: Family, share: number, lookMs: number): number {
  const { confirms, ms } = afterFirstFailure(fleet, target, family, share);
  // The fault starts halfway between two probes, and each dismissal means another wait for a failure.
  return (lookMs / share + ms) / confirms - lookMs / 2;
}

/** Every probe goes late in a minute, so no number of siblings looks more often than that. */
function sharedLookMs(fleet: Fleet, target: Target, share: number): number {
  const siblings = fleet.within(scopeOf(target, 'model')).slice(0, MOST_SIBLINGS_COUNTED).filter(canConfirm);
  const aMinute = sum(siblings.map((sibling) => MINUTE / routineIntervalMs(sibling)));
  return aMinute <= 1 ? MINUTE / aMinute : (MINUTE * share) / (1 - (1 - share) ** aMinute);
}

function timesFor(fleet: Fleet, target: Target): TargetPlan['noticeMs'] {
  const intervalMs = target.probe ? routineIntervalMs(target) : null;
  const perMinute = (share: number): number | null =>
    intervalMs && canConfirm(target) ? noticeMs(fleet, target, 'minute', share, intervalMs) : null;
  const overload = (share: number): number | null =>
    canConfirm(target) ? noticeMs(fleet, target, 'overload', share, sharedLookMs(fleet, target, share)) : null;
  return {
    daily: target.provider === 'vertex' ? null : intervalMs && intervalMs / 2,
    perMinute: perMinute(1),
    partialPerMinute: perMinute(PARTIAL_SHARE.perMinute),
    overload: overload(1),
    partialOverload: overload(PARTIAL_SHARE.overload),
    key: Math.min(intervalMs ?? METADATA_CHECK_MS, METADATA_CHECK_MS) / 2,
  };
}

export function plansFor(fleet: Fleet): TargetPlan[] {
  // In a large fleet most targets are alike, and the times take some milliseconds to work out.
  const known = new Map<string, TargetPlan['noticeMs']>();
  return fleet.targets.map((target) => {
    const [budget, cap, fallbackId] = [dailyBudget(target), minuteCap(target), fallbackIdOf(target)];
    const kind = `${budget} ${cap} ${scopeOf(target, 'model')}`;
    const times = known.get(kind) ?? timesFor(fleet, target);
    known.set(kind, times);
    return {
      target,
      budget,
      minuteCap: cap,
      intervalMs: target.probe ? routineIntervalMs(target) : null,
      noticeMs: times,
      tooSmall: isTooSparse(target),
      fallbackUnwatched: fallbackId !== null && !fleet.target(fallbackId),
    };
  });
}
