import type { Fleet } from '../targets/fleet.ts';
import { addNotice, end, failingSince, openIncident, RELAPSE_WINDOW_MS } from './incident.ts';
import type { Incident, Watch } from './model.ts';
import { STEP_MS, stepAt } from './ramp.ts';

function outlastsUsualAt(incident: Incident): number | undefined {
  const since = failingSince(incident);
  const relapse = incident.notices.find(({ kind }) => kind === 'relapse')?.number ?? 0;
  const told = incident.notices.some(({ kind, number }) => kind === 'longer' && number > relapse);
  return incident.usualMs && !told ? since + incident.usualMs[1] : undefined;
}

/** What the passing of time and changes to the config do to a watch. */
export function upkeep(before: Watch, fleet: Fleet, now: number): Watch {
  const watch = structuredClone(before);
  const covered = new Map(fleet.within(watch.scope).map((target) => [target.id, target]));
  for (const [id, trail] of Object.entries(watch.trails)) {
    const target = covered.get(id);
    // With its probes turned off, a target could never show that it has recovered.
    if (!target || (!target.probe && trail.source === 'probe')) delete watch.trails[id];
  }
  const incident = openIncident(watch);
  if (!incident) return watch;
  if (Object.keys(watch.trails).length === 0) {
    incident.removed = true;
    end(watch, incident, { clearAt: now, provedAt: now, now });
  } else if (now >= (outlastsUsualAt(incident) ?? Number.POSITIVE_INFINITY)) addNotice(incident, 'longer');
  return watch;
}

/** When time alone next changes what there is to say. */
export function nextUpkeepAt(incident: Incident, now: number): number | undefined {
  if (incident.endedAt === null) return outlastsUsualAt(incident);
  const step = stepAt(incident.endedAt, now);
  return incident.endedAt + (step === undefined ? RELAPSE_WINDOW_MS : (step + 1) * STEP_MS);
}
