import { MINUTE, SECOND } from '../common/time.ts';

/** Hosts' clocks differ by less than this. */
const TOLERANCE_MS = 30 * SECOND;
/** Long enough ago that every lease is over, and no result counts as fresh. */
const JUST_PAST_MS = 2 * MINUTE;

export type Reviver = (key: string, value: unknown) => unknown;

export function isFromTheFuture(writtenAt: number, now: number): boolean {
  return writtenAt > now + TOLERANCE_MS;
}

/**
 * A row that a fast clock wrote tells of things that have happened at times that are still to come, and the monitor
 * would wait for them. Those times become the recent past. Later ones, such as a reset or a mute's end, are left alone.
 */
export function rewind(writtenAt: number, now: number): Reviver {
  return (_, value) =>
    typeof value === 'number' && value > now && value <= writtenAt + MINUTE ? now - JUST_PAST_MS : value;
}
