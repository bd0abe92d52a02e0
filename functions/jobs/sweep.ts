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
  for await (const { value } of store.scopes.items()) {
    const isOrphaned = value.incident?.outages.some(({ target, until }) => until === null && !fleet.target(target));
    if (isOrphaned || value.handover || (everything && value.state !== 'resolved'))
      jobs.unshift({ kind: 'review', scope: value.scope, replan: true });
  }
  const unread = new Set(fleet.targets.flatMap(({ project, cloudProject }) => (cloudProject ? project : [])));
  if (!everything && unread.size > 0)
    for await (const { id, due } of store.cloudProjects.items()) if (due) unread.delete(id);
  for (const project of unread) jobs.push({ kind: 'usage', project, replan: true });
  if (everything) {
    for await (const { id, due } of store.warnings.items())
      if (due) jobs.push({ kind: 'warn', target: id, replan: true });
    for await (const { id, due } of store.reviews.items())
      if (due) jobs.push({ kind: 'review', scope: id as Scope, replan: true });
    for await (const { id, due } of store.outbox.items()) if (due) jobs.push({ kind: 'send', id, replan: true });
    for await (const { id, due } of store.feeds.items()) if (due) jobs.push({ kind: 'forward', id, replan: true });
    for await (const { id, due } of store.posts.items()) if (due) jobs.push({ kind: 'post', id, replan: true });
    for await (const { id, due } of store.channels.items())
      if (due) jobs.push({ kind: 'summary', channel: id, replan: true });
  }
  if (everything || !(await store.reports.open(ONLY)).exists) jobs.push({ kind: 'report', replan: true });
  await context.queue.send(jobs.map((job) => ({ job, at: now, depth: context.depth + 1 })));
}
