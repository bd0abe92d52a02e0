import { type Family, familyOf, isNoisy, type Outcome } from './causes.ts';

/** For each noisy family, the share of recent routine probes that met it. */
export type Noise = Partial<Record<Family, number>>;

/** The average reaches back over about this many probes. */
const PROBES = 300;
const NEGLIGIBLE = 1e-4;

export function noiseOf(noise: Noise, outcome: Outcome): number | undefined {
  return outcome === 'ok' ? undefined : noise[familyOf(outcome)];
}

export function withSample(noise: Noise, outcome: Outcome): Noise {
  const met = outcome !== 'ok' && isNoisy(outcome) ? familyOf(outcome) : undefined;
  const next = (family: Family): number | undefined => {
    const rate = noise[family] ?? 0;
    const moved = rate + (Number(family === met) - rate) / PROBES;
    return moved < NEGLIGIBLE ? undefined : Math.floor(moved * 1e7) / 1e7;
  };
  return { minute: next('minute'), burst: next('burst') };
}
