import { HOUR, MINUTE, SECOND, startOfMinute } from '../common/time.ts';
import { lateGroupOf } from '../probing/slots.ts';
import type { Target } from '../targets/fleet.ts';
import type { Tier } from '../targets/limits.ts';
import type { Problem } from './problem.ts';

/** Where the reading of one project's figures stands. */
export interface CloudState {
  cloudProject: string;
  tier: Tier | null;
  /** The names of the quota families that are in use. */
  families: string[];
  /** When it was last read in full, when its limits were, and when its keys' use was. */
  surveyedAt: number;
  limitsAt: number;
  keysAt: number;
  /** The times of passing probes that Google has no figure for yet, oldest first. */
  unseenProbes: number[];
  /** Google has written an `exceeded` series for it, so their absence means that nothing was refused. */
  countsRefusals: boolean;
  isBilled: boolean;
  /** The config's models that have a quota under their own ID, and so never share that of a shorter name. */
  exactlyListed: string[];
  /** The models in use that the config lacks. */
  unwatched: string[];
  problem: (Problem & { since: number }) | null;
}

/** For each quota day, the requests of each of a project's busiest keys, by display name. */
export interface KeyUse {
  readAt: number;
  days: Record<number, Record<string, number>>;
}

export const KEYS_DELAY_MS = 30 * MINUTE;
export const SURVEY_MS = HOUR;
/** With Google's delay, a limit that is reached in a calm spell is still in Slack within eight minutes. */
export const READ_EVERY_MS = { busy: MINUTE, calm: 4 * MINUTE, refused: 16 * MINUTE };
/** Just after Google's delay has run out for another whole minute. */
const READ_AT_MS = 35 * SECOND;

export function noCloudState(cloudProject = ''): CloudState {
  return {
    cloudProject,
    tier: null,
    families: [],
    surveyedAt: 0,
    limitsAt: 0,
    keysAt: 0,
    unseenProbes: [],
    countsRefusals: false,
    isBilled: false,
    exactlyListed: [],
    unwatched: [],
    problem: null,
  };
}

/** Projects are read together, which costs less. Only a large fleet's are spread over the minutes. */
export function nextReadAt(target: Target, everyMs: number, now: number): number {
  const minute = startOfMinute(now - READ_AT_MS);
  return minute + everyMs - ((minute + lateGroupOf(target) * MINUTE) % everyMs) + READ_AT_MS;
}
