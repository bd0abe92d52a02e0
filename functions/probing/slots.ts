import { MINUTE, SECOND, secondOfMinute, startOfMinute } from '../common/time.ts';
import type { Target } from '../targets/fleet.ts';

// Late in a clock minute a probe meets a full window, and takes no slot from real traffic.
const FIRST_LATE_SECOND = 52;
const LATE_SECONDS = 5;
const LAST_LATE_SECOND = 58;
/** Refusals in a minute's first two seconds can belong to the minute before. */
const FRESH_SECOND = 4;

/** The target's own late second, in the minute that holds `at`. */
export function lateSlotIn(target: Target, at: number): number {
  return startOfMinute(at) + (FIRST_LATE_SECOND + (Math.floor(target.phase * 997) % LATE_SECONDS)) * SECOND;
}

export function lateSlotFrom(target: Target, earliest: number): number {
  const slot = lateSlotIn(target, earliest);
  return secondOfMinute(earliest) < LAST_LATE_SECOND ? Math.max(slot, earliest) : slot + MINUTE;
}

export function freshSlotFrom(earliest: number): number {
  const slot = startOfMinute(earliest) + FRESH_SECOND * SECOND;
  return earliest <= slot + FRESH_SECOND * SECOND ? Math.max(slot, earliest) : slot + MINUTE;
}
