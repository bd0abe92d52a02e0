import { it as base, expect } from 'vitest';
import { Desk } from './cli.ts';

export const it = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
  desk: async ({}, use) => {
    const desk = new Desk();
    await use(desk);
    await desk.close();
  },
});

export function eventually(read) {
  return expect.poll(read, { timeout: 45_000, interval: 25 });
}
