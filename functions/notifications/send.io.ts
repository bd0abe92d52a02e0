import { isReceiver } from '../events/event.ts';
import type { Incident } from '../incidents/incident.ts';
import type { JobOf } from '../jobs/job.ts';
import type { Context } from '../jobs/runtime.ts';
import type { Store } from '../store/store.ts';
import { planChannel } from './channel.io.ts';
import { deliver } from './deliver.io.ts';
import { planEvent } from './events.io.ts';
import type { OutboxEntry } from './outbox.ts';

async function incidentOf(store: Store, entry: OutboxEntry): Promise<Incident | null> {
  const incident = entry.filedAs
    ? await store.incidents.read(entry.filedAs)
    : (await store.scopes.read(entry.scope)).incident;
  // If it has just been filed, the entry has changed too, and will be read again.
  return incident?.id === entry.incident ? incident : null;
}

/** Brings one destination up to date with one incident. */
export async function send(context: Context, job: JobOf<'send'>): Promise<void> {
  await deliver(context, job, await context.store.outbox.open(job.id), async (entry) => {
    const incident = await incidentOf(context.store, entry);
    if (!incident) return { dueAt: null };
    return (isReceiver(entry.destination) ? planEvent : planChannel)(context, entry, incident);
  });
}
