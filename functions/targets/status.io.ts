import pLimit from 'p-limit';
import type { StatusView } from '../commands/messages/status.ts';
import { isFiring } from '../incidents/incident.ts';
import type { Reader } from '../jobs/runtime.ts';
import { buttonMute, muteOf } from '../notifications/audience.ts';
import { entriesOf } from '../notifications/outbox.io.ts';
import { entryId } from '../notifications/outbox.ts';
import { mutesInForce, ONLY, readIncidents } from '../store/store.ts';
import { readUsages } from '../usage/usage.io.ts';
import { scopesOf, type Target } from './fleet.ts';
import { readTarget, readTargets } from './row.io.ts';
import { statusOf, type TargetStatus } from './status.ts';

const PARALLEL_READS = 20;

export async function readTargetStatus(reader: Reader, target: Target): Promise<TargetStatus> {
  const [watched, incidents] = await Promise.all([
    readTarget(reader, target),
    readIncidents(reader.store, scopesOf(target)),
  ]);
  return statusOf(watched, incidents, reader.now());
}

export async function readStatusView(reader: Reader, targets: Target[], mostLines: number): Promise<StatusView> {
  const { fleet, store } = reader;
  const now = reader.now();
  const [all, incidents, mutes, tick] = await Promise.all([
    readTargets(reader, targets),
    readIncidents(store),
    mutesInForce(store, now),
    store.ticks.read(ONLY),
  ]);
  const usages = await readUsages(
    reader,
    all.map(({ target }) => target),
  );
  const byScope = new Map(incidents.map((incident) => [incident.scope, incident]));
  const entries = await pLimit(PARALLEL_READS).map(incidents.filter(isFiring), (incident) =>
    entriesOf(store, incident),
  );
  const deliveries = new Map(entries.flat().map(({ id, value }) => [id, value.delivery]));
  const statuses = all.map((watched) => {
    const { target } = watched;
    const status = statusOf(
      watched,
      scopesOf(target).flatMap((scope) => byScope.get(scope) ?? []),
      now,
    );
    const clicked =
      status.incident &&
      buttonMute(status.incident, deliveries.get(entryId(status.incident.id, target.channel)) ?? null);
    return { ...status, usage: usages.get(target.id) ?? null, mute: muteOf(mutes, target, clicked ?? undefined, now) };
  });
  return {
    statuses,
    lastTickAt: tick.at || null,
    unsentProbes: tick.unsentProbes,
    undelivered: tick.undelivered,
    zone: fleet.config.timezone,
    now,
    mostLines,
  };
}
