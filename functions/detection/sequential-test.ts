import { clamp } from '../common/numbers.ts';
import { type Cause, type Family, familyOf } from './causes.ts';

// CUSUM. A score rises with each failed trial, falls with each passing one, and confirms a fault at a threshold.

interface Parameters {
  /** The share of trials that fail on a healthy day. */
  background: number;
  /** The smallest share of failing trials that is worth an alert. */
  smallestFault: number;
  /** The whole monitor may raise one false alarm in this many weeks. */
  weeksPerFalseAlarm: number;
  /** Requests in one clock minute meet one window of a rate limit, so there they are one trial. */
  trial: 'request' | 'minute';
  /** The run of passes that ends a fault which refused every trial. */
  fewestPasses: number;
}

const STATED = { background: 1e-12, smallestFault: 0.99, weeksPerFalseAlarm: 10 };
const NEEDS_PERSON: Parameters = {
  background: 1e-4,
  smallestFault: 0.9999,
  weeksPerFalseAlarm: 10,
  trial: 'request',
  fewestPasses: 1,
};
const ERRORS: Parameters = {
  background: 0.02,
  smallestFault: 0.35,
  weeksPerFalseAlarm: 10,
  trial: 'request',
  fewestPasses: 5,
};

export const PARAMETERS: Record<Family, Parameters> = {
  minute: { background: 0.002, smallestFault: 0.35, weeksPerFalseAlarm: 10, trial: 'minute', fewestPasses: 3 },
  daily: { ...STATED, trial: 'request', fewestPasses: 1 },
  spend: { ...STATED, trial: 'minute', fewestPasses: 3 },
  billing: NEEDS_PERSON,
  access: NEEDS_PERSON,
  model: NEEDS_PERSON,
  overload: ERRORS,
  gateway: ERRORS,
  network: ERRORS,
};

export function countsMinutes(cause: Cause): boolean {
  return PARAMETERS[familyOf(cause)].trial === 'minute';
}

/** What one failure adds to a score, what one pass takes off it, and the score that confirms a fault. */
export interface Weights {
  failure: number;
  pass: number;
  threshold: number;
}

/** At 500 probes a day. */
const TRIALS_A_WEEK = 3500;
/** A smaller fleet keeps this one's thresholds, and has fewer false alarms for it. */
const SMALLEST_FLEET = 12;
/** The chance that a fault which is still there lets through the run of passes that ends it. */
const EARLY_RECOVERY = 0.001;
const MOST_PASSES = 30;

/** In whole hundredths, so that weights which should cancel do. */
function logOf(ratio: number): number {
  return Math.round(100 * Math.log(ratio));
}

/** The weights are log-likelihood ratios. `learnt` is the target's own background, which counts where it is higher. */
export function weightsFor(family: Family, fleetSize: number, learnt = 0): Weights {
  const { background: assumed, smallestFault, weeksPerFalseAlarm } = PARAMETERS[family];
  const background = clamp(learnt, assumed, smallestFault / 4);
  const trials = Math.max(fleetSize, SMALLEST_FLEET) * TRIALS_A_WEEK * weeksPerFalseAlarm;
  return {
    failure: logOf(smallestFault / background),
    pass: logOf((1 - background) / (1 - smallestFault)),
    // A healthy trial starts a climb to the threshold with a chance below smallestFault / e^threshold.
    threshold: logOf(smallestFault * trials),
  };
}

/** Requests that were sent together tend to fail together, so a window adds at most one failure's weight. */
export function weigh({ passed, failed }: { passed: number; failed: number }, { failure, pass }: Weights): number {
  return Math.min(failure, failed * failure - passed * pass);
}

/** The run of passes that ends a fault which lets `passRate` of its trials through. */
export function passesToClear(family: Family, passRate: number): number {
  const byChance = Math.ceil(Math.log(EARLY_RECOVERY) / Math.log(passRate));
  return clamp(byChance, PARAMETERS[family].fewestPasses, MOST_PASSES);
}
