import { expect, it } from 'vitest';
import { TimerQueue } from '../../infra/local/timer-queue.ts';

const queued = (job) => ({ job, at: 0, depth: 0 });

it('probes that hang keep no other waiting', async () => {
  const started = [];
  const queue = new TimerQueue(({ job }, yieldTurn) => {
    started.push(job.target);
    yieldTurn();
    return new Promise(() => undefined);
  }, expect.unreachable);
  await queue.send(Array.from({ length: 501 }, (_, index) => queued({ kind: 'probe', target: index })));
  await expect.poll(() => started).toHaveLength(501);
});

it('a flood of reports for one target is stored in a few jobs, and another target’s does not wait for it', async () => {
  const ran = [];
  const queue = new TimerQueue(async ({ job }) => {
    await new Promise((wake) => setImmediate(wake));
    ran.push([job.target, job.reports.length]);
  }, expect.unreachable);
  const report = (target) => queue.send([queued({ kind: 'observe', target, reports: [{}] })]);
  await Promise.all([...Array.from({ length: 400 }, () => report('noisy')), report('quiet')]);
  expect(ran).toEqual([
    ['noisy', 400],
    ['quiet', 1],
  ]);
});
