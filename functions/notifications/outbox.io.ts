import pLimit from 'p-limit';
import { unique } from '../common/lists.ts';
import { MINUTE, SECOND } from '../common/time.ts';
import { isReceiver } from '../events/event.ts';
import { isSetUp } from '../events/receivers.io.ts';
import type { Incident } from '../incidents/incident.ts';
import { isFiring } from '../incidents/incident.ts';
import { type Context, followUp } from '../jobs/runtime.ts';
import type { Item } from '../store/collection.ts';
import { filingKey, type Store } from '../store/store.ts';
import { destinationsOf } from './audience.ts';
import { entryId, newEntry, type OutboxEntry, withIncident } from './outbox.ts';

const PARALLEL_CALLS = 20;
/** Each send reads the incident's row, so those of a very wide incident are spread out. */
const SENDS_A_SECOND = 50;
/** A review that has died is repeated within this time. */
const LONGEST_RETRY_MS = 5 * MINUTE;

async function entriesBetween(store: Store, firstId: string, lastId: string): Promise<Item<OutboxEntry>[]> {
  const entries = [];
  const range = { from: entryId(firstId, ''), until: entryId(lastId, '\u{10ffff}') };
  for await (const item of store.outbox.items(range)) entries.push(item);
  return entries;
}

export function entriesOf(store: Store, { id }: Incident): Promise<Item<OutboxEntry>[]> {
  return entriesBetween(store, id, id);
}

/** Past this many, one pass over the outbox is quicker than a query for each. */
const MOST_QUERIED_SINGLY = 200;

/** The entries of other incidents may be among them. */
export async function entriesOfAll(store: Store, incidents: Incident[]): Promise<Item<OutboxEntry>[]> {
  if (incidents.length <= MOST_QUERIED_SINGLY)
    return (await pLimit(PARALLEL_CALLS).map(incidents, (incident) => entriesOf(store, incident))).flat();
  const ids = incidents.map(({ id }) => id).sort();
  return entriesBetween(store, ids[0] ?? '', ids.at(-1) ?? '');
}

/** Changes an entry and has its sender look at it, unless `change` gives nothing. Says whether it did. */
export async function amendEntry(
  context: Context,
  item: Item<OutboxEntry>,
  change: (entry: OutboxEntry) => OutboxEntry | undefined,
  at = context.now(),
): Promise<boolean> {
  const changed = await item.change((entry) => {
    const value = change(entry);
    return value && { value, dueAt: Math.min(at, item.due?.at ?? at) };
  });
  if (changed) await followUp(context, { kind: 'send', id: item.id }, at);
  return changed;
}

/** Marks as due each destination that has yet to see this version of the incident. */
export async function fillOutbox(
  context: Context,
  incident: Incident,
  { isFiled, afresh }: { isFiled: boolean; afresh: boolean },
): Promise<void> {
  const { store, fleet } = context;
  // A destination that heard it begin hears it end, even if the config has moved on.
  const known = new Map((await entriesOf(store, incident)).map((item) => [item.value.destination, item]));
  const wanted = destinationsOf(fleet, incident);
  const { openedAt, clearedAt } = incident;
  // A review that died may have left a receiver out until the fault had cleared. One that a new config adds missed nothing.
  const isNews =
    clearedAt === null || (!afresh && openedAt < clearedAt && context.now() - clearedAt < LONGEST_RETRY_MS);
  const filedAs = isFiled ? filingKey(incident) : null;
  await pLimit(PARALLEL_CALLS).map(unique([...wanted, ...known.keys()]), async (destination, index) => {
    if (!known.has(destination) && isReceiver(destination) && !(await isSetUp(context, destination))) return;
    const item = known.get(destination) ?? (await store.outbox.open(entryId(incident.id, destination)));
    const withNews = (stored: OutboxEntry): OutboxEntry | undefined => {
      const entry = item.exists ? stored : newEntry(incident, destination);
      const isBehind = entry.version < incident.version || (isFiled && !entry.filedAs);
      const owesOpening =
        entry.owesOpening ||
        (isReceiver(destination) && !entry.published && (item.exists ? isFiring(incident) : isNews)) ||
        undefined;
      return isBehind
        ? { ...withIncident(entry, incident), owesOpening, filedAs: filedAs ?? entry.filedAs }
        : undefined;
    };
    await amendEntry(context, item, withNews, context.now() + Math.floor(index / SENDS_A_SECOND) * SECOND);
  });
}
