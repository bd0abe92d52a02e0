export function clamp(value: number, lowest: number, highest: number): number {
  return Math.min(highest, Math.max(lowest, value));
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Nearest rank; `undefined` for no values. */
export function quantile(values: number[], share: number): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(share * values.length) - 1)];
}

/** 0 for no values. */
export function mean(values: number[]): number {
  return sum(values) / Math.max(1, values.length);
}

/** 0 for no values. */
export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return mean(sorted.slice(Math.ceil(sorted.length / 2) - 1, Math.floor(sorted.length / 2) + 1));
}
