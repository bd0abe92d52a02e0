import { groupBy } from '../common/lists.ts';
import { iso } from '../common/time.ts';
import { isFromMonitor } from '../detection/observation.ts';
import type { Reader } from '../jobs/runtime.ts';
import { readIncidents } from '../store/store.ts';
import type { Fleet, Scope } from '../targets/fleet.ts';
import { type Incident, type Outage, targetsOf } from './incident.ts';

export type PastOutage = Outage & { incident: Incident };

/** Past the most that an incident lists, the rest of its scope counts as hit throughout. */
function unlistedOutages(fleet: Fleet, incident: Incident): Outage[] {
  const listed = new Set(targetsOf(incident));
  const unlisted = incident.overflow ? fleet.within(incident.scope).filter(({ id }) => !listed.has(id)) : [];
  const [{ source }, share] = [incident.diagnosis.reply, incident.pattern?.share ?? 1];
  return unlisted.flatMap(({ id }) =>
    incident.spans.map(({ cause, from, until }) => ({ target: id, cause, source, from, until, share })),
  );
}

/** A fault that several sources met is one outage. */
function merged(outages: Outage[]): Outage[] {
  const result: Outage[] = [];
  for (const outage of outages.toSorted((a, b) => a.from - b.from)) {
    const earlier = result.findLast(
      ({ cause, until }) => cause === outage.cause && outage.from < (until ?? Number.POSITIVE_INFINITY),
    );
    if (!earlier) result.push({ ...outage });
    else {
      earlier.until = earlier.until === null || outage.until === null ? null : Math.max(earlier.until, outage.until);
      if (!isFromMonitor(outage)) Object.assign(earlier, { source: outage.source, share: outage.share });
    }
  }
  return result;
}

/** For each target, its outages in the incidents that are open, or ended at or after `from`: of some scopes, or of all. */
export async function readOutages(
  { fleet, store }: Pick<Reader, 'fleet' | 'store'>,
  from: number,
  scopes?: Scope[],
): Promise<Map<string, PastOutage[]>> {
  // An incident is filed before it leaves its scope's row, so this order cannot miss it.
  const live = await readIncidents(store, scopes);
  const isWanted = (key: string): boolean => !scopes || scopes.some((scope) => key.includes(` ${scope} `));
  const filed = [...(await store.incidents.all({ from: iso(from) }, isWanted)).values()].filter(
    (incident) => incident !== null,
  );
  const incidents = [...new Map([...filed, ...live].map((incident) => [incident.id, incident])).values()]
    .filter(({ endedAt }) => endedAt === null || endedAt >= from)
    .toSorted((a, b) => a.openedAt - b.openedAt);
  const outages = incidents.flatMap((incident) =>
    [...groupBy([...incident.outages, ...unlistedOutages(fleet, incident)], ({ target }) => target).values()]
      .flatMap(merged)
      .map((outage) => ({ ...outage, incident })),
  );
  return groupBy(outages, ({ target }) => target);
}
