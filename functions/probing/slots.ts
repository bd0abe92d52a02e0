import { MINUTE, SECOND, secondOfMinute, startOfMinute } from '../common/time.ts';
import type { Target } from '../targets/fleet.ts';

// Late in a clock minute a probe meets a full window, and takes no slot from real traffic.
const FIRST_LATE_SECOND = 52;
const LATE_SECONDS = 5;
const TARGETS_IN_A_SECOND = 75;
const LAST_LATE_SECOND = 58;
/** Refusals in a minute's first two seconds can belong to the minute before. */
const FRESH_SECOND = 4;

/** Probes that go in the same second are sent together, which costs less, so only a large fleet is spread out. */
export function lateSecond(index: number): number {
  return FIRST_LATE_SECOND + (Math.floor(index / TARGETS_IN_A_SECOND) % LATE_SECONDS);
}

/** The target's own late second, in the minute that holds `at`. */
export function lateSlotIn(target: Target, at: number): number {
  return startOfMinute(at) + target.second * SECOND;
}

export function lateSlotFrom(target: Target, earliest: number): number {
  const slot = lateSlotIn(target, earliest);
  return secondOfMinute(earliest) < LAST_LATE_SECOND ? Math.max(slot, earliest) : slot + MINUTE;
}

export function freshSlotFrom(earliest: number): number {
  const slot = startOfMinute(earliest) + FRESH_SECOND * SECOND;
  return earliest <= slot + FRESH_SECOND * SECOND ? Math.max(slot, earliest) : slot + MINUTE;
}

/** Which of the groups of targets that are served together this one is in. */
export function lateGroupOf({ second }: Target): number {
  return second - FIRST_LATE_SECOND;
}
