import type { Family } from './causes.ts';

/** A target's recent healthy trials, and how many of them failed without amounting to a fault. Old ones fade. */
export interface Background {
  trials: number;
  failures: Partial<Record<Family, number>>;
}

/** The counts reach back over about this many trials. */
const MEMORY = 400;
/** A new target counts as having passed this many, so that its first failure is not taken for its usual rate. */
const FIRST_TRIALS = 50;

export function emptyBackground(): Background {
  return { trials: FIRST_TRIALS, failures: {} };
}

/** One failure is left out, since any target meets one now and then. */
export function backgroundRate({ trials, failures }: Background, family: Family): number {
  return ((failures[family] ?? 0) - 1) / trials;
}

export function countTrial(background: Background): void {
  if (++background.trials < MEMORY) return;
  const fading = Object.entries(background.failures).map(([family, count]) => [family, Math.floor(75 * count) / 100]);
  background.trials = 0.75 * MEMORY;
  background.failures = Object.fromEntries(fading.filter(([, count]) => count));
}
