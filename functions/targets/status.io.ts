import { unique } from '../common/lists.ts';
import { isFiring } from '../incidents/incident.ts';
import type { Reader } from '../jobs/runtime.ts';
import { buttonMute, muteOf } from '../notifications/audience.ts';
import { entriesOfAll } from '../notifications/outbox.io.ts';
import { entryId } from '../notifications/outbox.ts';
import { providerOf } from '../providers/provider.ts';
import { mutesInForce, ONLY, readIncidents } from '../store/store.ts';
import { readCounts } from '../usage/usage.io.ts';
import { usageOf } from '../usage/usage.ts';
import { withUsualPace } from '../usage/usual-pace.ts';
import { scopesOf, type Target } from './fleet.ts';
import type { Overview } from './overview.ts';
import { byUrgency } from './overview.ts';
import { readTarget, readTargets } from './row.io.ts';
import { isRefusedForTheDay } from './state.ts';
import { statusOf, type TargetStatus } from './status.ts';

export async function readTargetStatus(reader: Reader, target: Target): Promise<TargetStatus> {
  const [watched, incidents] = await Promise.all([
    readTarget(reader, target),
    readIncidents(reader.store, scopesOf(target)),
  ]);
  return statusOf(watched, incidents, reader.now());
}

export async function readOverview(reader: Reader, targets: Target[]): Promise<Overview> {
  const { fleet, store } = reader;
  const now = reader.now();
  const [all, countsOf, warnings, incidents, mutes, tick] = await Promise.all([
    readTargets(reader, targets),
    readCounts(reader, targets),
    store.warnings.readMany(
      targets.map(({ id }) => id),
      fleet.targets.length,
    ),
    readIncidents(store, targets.length === 1 ? targets.flatMap(scopesOf) : undefined),
    mutesInForce(store, now),
    store.ticks.read(ONLY),
  ]);
  const byScope = new Map(incidents.map((incident) => [incident.scope, incident]));
  const incidentsOf = new Map(
    targets.map((target) => [
      target.id,
      byScope.size > 0 ? scopesOf(target).flatMap((scope) => byScope.get(scope) ?? []) : [],
    ]),
  );
  const own = unique([...incidentsOf.values()].flat());
  const entries = await entriesOfAll(store, own.filter(isFiring));
  const deliveries = new Map(entries.map(({ id, value }) => [id, value.delivery]));
  const statuses = all.map((watched) => {
    const { target } = watched;
    const status = statusOf(watched, incidentsOf.get(target.id) ?? [], now);
    const clicked =
      status.incident &&
      buttonMute(status.incident, deliveries.get(entryId(status.incident.id, target.channel)) ?? null);
    const [counts, warning] = [countsOf(target.id), warnings.get(target.id)];
    const usage = usageOf(target, counts, now);
    return {
      ...status,
      target: status.incident ? withUsualPace(target, counts.google, status.incident, now) : target,
      usage: usage && isRefusedForTheDay(watched.state) ? { ...usage, forecast: null } : usage,
      isWarned: warning?.level === 'forecast' && warning.day === providerOf(target).quotaDay(now).from,
      mute: muteOf(mutes, target, clicked ?? undefined, now),
    };
  });
  return {
    statuses: statuses.sort(byUrgency),
    incidents: own,
    lastTickAt: tick.at || null,
    unsentProbes: tick.unsentProbes,
    undelivered: tick.undelivered,
    zone: fleet.config.timezone,
    now,
  };
}
