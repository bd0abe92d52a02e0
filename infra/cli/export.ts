import { pipeline } from 'node:stream/promises';
import { stringify } from 'csv-stringify';
import { DateTime } from 'luxon';
import { iso, MINUTE } from '../../functions/common/time.ts';
import { UsageError } from '../../functions/common/usage-error.ts';
import { readOutages } from '../../functions/incidents/past.io.ts';
import type { Store } from '../../functions/store/store.ts';
import { type Fleet, formerTarget, type Target } from '../../functions/targets/fleet.ts';
import { named } from './names.ts';
import { loadFleet } from './setup.ts';
import { reading, type SourceOptions } from './source.ts';

interface Selection {
  fleet: Fleet;
  store: Store;
  targets: Target[];
  since: number;
}

const COLUMNS = {
  probes: [
    'at',
    'project',
    'model',
    'source',
    'status',
    'cause',
    'basis',
    'limit',
    'latencyMs',
    'requestId',
    'modelVersion',
    'error',
    'location',
  ],
  incidents: [
    'from',
    'until',
    'minutes',
    'project',
    'model',
    'cause',
    'basis',
    'incident',
    'message',
    'share',
    'location',
  ],
} as const;

type Kind = keyof typeof COLUMNS;
type Row<Of extends Kind> = Record<(typeof COLUMNS)[Of][number], string | number | null>;

async function* probes({ store, targets, since }: Selection): AsyncIterable<Row<'probes'>> {
  for (const { id, project, model, location } of targets) {
    for await (const { value } of store.probes(id).items({ from: iso(since) })) {
      if (!value) continue;
      const { at, source, status, cause, basis, limit, latencyMs, requestId, modelVersion, error } = value;
      yield {
        at: iso(at),
        project,
        model,
        location,
        source: source === 'metadataCheck' ? 'free' : source,
        status,
        cause,
        basis,
        limit,
        latencyMs,
        requestId,
        modelVersion,
        error,
      };
    }
  }
}

/** One row for each target and each stretch of one cause. */
async function* incidents({ fleet, store, targets, since }: Selection): AsyncIterable<Row<'incidents'>> {
  const outages = await readOutages({ fleet, store }, since);
  for (const { id, project, model, location } of targets) {
    for (const { from, until, cause, share, incident } of outages.get(id) ?? []) {
      const minutes = until === null ? null : Number(((until - from) / MINUTE).toFixed(1));
      const { diagnosis } = incident;
      const [basis, message] = cause === diagnosis.cause ? [diagnosis.basis, diagnosis.reply.message] : [null, null];
      yield {
        from: iso(from),
        until: iso(until),
        minutes,
        project,
        model,
        location,
        cause,
        basis,
        incident: incident.id,
        message,
        share,
      };
    }
  }
}

async function* jsonLines(rows: AsyncIterable<object>): AsyncIterable<string> {
  for await (const row of rows) yield `${JSON.stringify(row)}\n`;
}

export async function exportData(
  kind: Kind,
  name: string,
  options: SourceOptions & { format: 'csv' | 'jsonl'; since?: string },
): Promise<void> {
  const since = options.since
    ? DateTime.fromISO(options.since.trim().replace(' ', 'T'), { zone: 'utc' }).toMillis()
    : 0;
  if (Number.isNaN(since))
    throw new UsageError('--since must be a date or a time, such as 2027-03-01 or 2027-03-01T09:30+01:00.');
  await reading(loadFleet(options), options, async ({ fleet, store }) => {
    // The stored targets, which include those that have left the config.
    const ids = new Set([...fleet.targets.map(({ id }) => id), ...(await store.targets.all()).keys()]);
    const targets = named(
      [...ids].map((id) => fleet.target(id) ?? formerTarget(fleet, id)),
      name,
    );
    const rows: AsyncIterable<object> = { probes, incidents }[kind]({ fleet, store, targets, since });
    if (options.format === 'jsonl') await pipeline(jsonLines(rows), process.stdout, { end: false });
    else
      await pipeline(rows, stringify({ header: true, columns: COLUMNS[kind], escape_formulas: true }), process.stdout, {
        end: false,
      });
  });
}
