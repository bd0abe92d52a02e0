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
  return expect.poll(read);
}

/** Starts `run` or `proxy` on a free port, and waits for its address. */
export async function serving(desk, args) {
  const run = desk.start([...args, '--port', '0']);
  await eventually(() => run.out + run.err).toContain('Ctrl-C');
  return Object.assign(run, { url: /http:\/\/[\d.]+:\d+/.exec(run.out)[0] });
}
