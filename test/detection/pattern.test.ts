import { expect, it } from 'vitest';
import { steadiedShare } from '../../functions/detection/pattern.ts';

const every = (gap, count, from, fails) =>
  Array.from({ length: count }, (_, n) => [from + n * gap, Number(fails(from + n * gap, n))]);

it('takes a scheduled job’s share from its cycle, however the probes fell', () => {
  const trials = every(3, 41, 0, (minute) => minute % 4 === 0);
  expect(steadiedShare(trials, 0.45)).toBe(0.25);
});

it('counts every trial alike where a few long gaps happened to end in failures', () => {
  const minutes = [0, 1, 2, 3, 33, 34, 35, 36, 37, 67, 68, 69, 70];
  const trials = minutes.map((minute) => [minute, Number([0, 33, 67, 70].includes(minute))]);
  expect(steadiedShare(trials, 61 / 70)).toBeCloseTo(0.25);
});

it('goes by time where hours of total failure end in minutes of partial failure', () => {
  const trials = [...every(4, 40, 0, () => true), ...every(0.2, 20, 157, (_, n) => n % 5 === 4)];
  expect(steadiedShare(trials, 0.98)).toBe(0.98);
});
