import type { StatusView } from '../commands/messages/status.ts';
import { groupBy } from '../common/lists.ts';
import { DAY, iso, MINUTE, type Period } from '../common/time.ts';
import { spanFor } from '../incidents/incident.ts';
import type { Span } from '../incidents/model.ts';
import type { TargetHistory } from '../report/figures.ts';
import { weekBefore } from '../report/schedule.ts';
import { longestWatchedGapMs } from '../report/tally.ts';
import { type IncidentRecord, toRecord } from '../store/records.ts';
import { mutesInForce, ONLY, readWatches, type Store } from '../store/store.ts';
import { type Fleet, formerTarget, scopesOf, type Target } from './fleet.ts';
import { emptyTargetState } from './state.ts';
import { STALE_TICK_MS, statusOf, type TargetStatus } from './status.ts';

// Reads for people: nothing here writes, or spends quota.

export interface Reader {
  fleet: Fleet;
  store: Store;
  now(): number;
}

/** The incidents that are open, or ended at or after `from`. */
export async function incidentsSince(store: Store, from: number): Promise<IncidentRecord[]> {
  // Watches first: an incident is filed before it leaves its watch, so this order cannot miss it.
  const live = [...(await store.watches.all()).values()].flatMap(({ scope, incident }) =>
    incident ? [toRecord(scope, incident)] : [],
  );
  const filed = [...(await store.incidents.all({ from: iso(from) })).values()].filter((record) => record !== null);
  const latest = new Map(
    [...live, ...filed].toSorted((a, b) => a.relapses - b.relapses).map((record) => [record.id, record]),
  );
  return [...latest.values()]
    .filter(({ endedAt }) => endedAt === null || endedAt >= from)
    .toSorted((a, b) => a.openedAt - b.openedAt);
}

export function spansByTarget(
  fleet: Fleet,
  incidents: IncidentRecord[],
): Map<string, { span: Span; incident: IncidentRecord }[]> {
  const hits = incidents.flatMap((incident) =>
    incident.spans.flatMap((span) => {
      const targets = incident.overflow ? fleet.within(incident.scope).map(({ id }) => id) : span.targets;
      return targets.flatMap((target) => {
        const own = spanFor(span, target);
        return own ? { target, span: own, incident } : [];
      });
    }),
  );
  return groupBy(hits, ({ target }) => target);
}

/** What the report on `week`, and its comparison with the week before, are made from. */
export async function readHistories({ fleet, store, now: clock }: Reader, week: Period): Promise<TargetHistory[]> {
  const now = clock();
  const { from } = weekBefore(week, fleet.config.timezone);
  // States first, for the same reason as above.
  const states = await store.targets.all();
  const [filed, incidents, traffic, tick] = await Promise.all([
    store.tallies.all({ from: iso(from - DAY), until: iso(week.from + DAY) }),
    incidentsSince(store, from),
    store.traffic.all(),
    store.ticks.read(ONLY),
  ]);
  const tallies = groupBy(
    [...filed.values()].filter((row) => row !== null),
    ({ target }) => target,
  );
  const spans = spansByTarget(fleet, incidents);
  const stopped =
    now - tick.at > STALE_TICK_MS && tick.at > 0 ? [...tick.gaps, { from: tick.at + MINUTE, until: now }] : tick.gaps;
  // Taking a failing model out of the config must not take its outage out of the report.
  const removed = [...spans].filter(
    ([id, own]) =>
      !fleet.target(id) && own.some(({ span }) => span.from < week.until && (span.until ?? now) > week.from),
  );
  return [...fleet.targets, ...removed.map(([id]) => formerTarget(fleet, id))].map((target) => {
    const { tally, finished, probed, stated, retiresAt } = states.get(target.id) ?? emptyTargetState();
    const all = [...(tallies.get(target.id) ?? []).map((row) => row.tally), finished, tally].filter(
      (one) => one !== null,
    );
    return {
      target,
      tallies: [...new Map(all.map((one) => [one.week.from, one])).values()],
      watchedSince:
        probed?.cause === 'ok' && now - probed.at <= longestWatchedGapMs(target)
          ? { from: probed.at, until: now }
          : null,
      outages: (spans.get(target.id) ?? []).map(({ span, incident }) => {
        const isLatest = span.cause === incident.cause;
        const evidence = {
          limit: isLatest ? incident.fault.limit : null,
          inferred: isLatest && incident.basis === 'inferred',
        };
        return { cause: span.cause, from: span.from, until: span.until ?? now, incident: incident.id, ...evidence };
      }),
      stopped,
      usage: traffic.get(target.id)?.days ?? {},
      stated,
      retiresAt,
    };
  });
}

export async function readTargetStatus({ store, now }: Reader, target: Target): Promise<TargetStatus> {
  const [state, watches] = await Promise.all([store.targets.read(target.id), readWatches(store, scopesOf(target))]);
  return statusOf(target, state, watches, now());
}

export async function readStatus(
  { fleet, store, now: clock }: Reader,
  targets: Target[],
  mostLines: number,
): Promise<StatusView> {
  const now = clock();
  const [states, watches, mutes, tick] = await Promise.all([
    store.targets.all(),
    store.watches.all(),
    mutesInForce(store, now),
    store.ticks.read(ONLY),
  ]);
  const statuses = targets.map((target) => {
    const own = scopesOf(target).flatMap((scope) => watches.get(scope) ?? []);
    return statusOf(target, states.get(target.id) ?? emptyTargetState(), own, now);
  });
  return { statuses, mutes, lastTickAt: tick.at || null, zone: fleet.config.timezone, now, mostLines };
}
