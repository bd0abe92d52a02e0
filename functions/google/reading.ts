import { unique } from '../common/lists.ts';
import type { Target } from '../targets/fleet.ts';
import type { GoogleLimits } from '../targets/limits.ts';
import type { TargetState } from '../targets/state.ts';
import type { CountedStep, GoogleCounts } from './counting.ts';
import type { Listing } from './limits.ts';
import type { CloudState } from './project.ts';

/** What is known of a target before the read. */
export interface Subject {
  target: Target;
  state: Pick<TargetState, 'google' | 'servedAs' | 'probed'>;
  counts: GoogleCounts;
}

export interface TargetReading {
  counts: GoogleCounts;
  counted: CountedStep[];
  limits: GoogleLimits | undefined;
}

export interface Reading {
  state: CloudState;
  /** In the order of the subjects. */
  targets: TargetReading[];
  /** Set if the limits were read this time. */
  listing: Listing | undefined;
}

const MOST_UNWATCHED = 50;

export function withUnwatched(state: CloudState, models: string[]): CloudState {
  return { ...state, unwatched: unique([...state.unwatched, ...models]).slice(0, MOST_UNWATCHED) };
}
