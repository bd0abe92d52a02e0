import { ONLY } from '../store/store.ts';
import type { Scope } from '../targets/fleet.ts';
import type { Job, JobOf } from './job.ts';
import type { Context } from './runtime.ts';

/**
 * Lines the stored rows up with the config. With `everything`, each row plans afresh, which also mends the index of an
 * embedded database that was killed in the middle of a write.
 */
export async function sweep(context: Context, { everything }: JobOf<'sweep'>): Promise<void> {
  const { store, fleet } = context;
  const now = context.now();
  const jobs: Job[] = [];
  const unscheduled = new Set(fleet.targets.map(({ id }) => id));
  for await (const { id, due } of store.targets.items()) {
    if (due && !unscheduled.has(id)) jobs.push({ kind: 'probe', target: id });
    if (due && !everything) unscheduled.delete(id);
  }
  for (const target of unscheduled) jobs.push({ kind: 'probe', target, replan: true });
  for await (const { id, value } of store.watches.items()) {
    const isOrphaned = Object.keys(value.trails).some((target) => !fleet.target(target));
    if (isOrphaned || (everything && value.incident))
      jobs.unshift({ kind: 'notify', scope: id as Scope, replan: true });
  }
  if (everything) {
    for await (const { id, due } of store.posts.items()) if (due) jobs.push({ kind: 'post', id, replan: true });
    for await (const { id, due } of store.channels.items())
      if (due) jobs.push({ kind: 'summary', channel: id, replan: true });
  }
  if (everything || !(await store.reports.open(ONLY)).exists) jobs.push({ kind: 'report', replan: true });
  await context.queue.send(jobs.map((job) => ({ job, at: now, depth: context.depth + 1 })));
}
