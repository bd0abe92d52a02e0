import { unique } from '../common/lists.ts';
import { scopeFor } from '../detection/observation.ts';
import { isFiring } from '../incidents/incident.ts';
import type { Reader } from '../jobs/runtime.ts';
import { providerOf } from '../providers/provider.ts';
import { readIncidents } from '../store/store.ts';
import { coversAll, scopeOf, type Target } from '../targets/fleet.ts';
import { readTarget, readTargets } from '../targets/row.io.ts';
import { emptyTraffic } from '../usage/traffic.ts';
import { readGoogleCounts } from '../usage/usage.io.ts';
import { type Gate, gateOf } from './gate.ts';

/** While all is well, this is two or three reads. */
export async function readGate(reader: Reader, configured: Target): Promise<Gate> {
  const { store, fleet } = reader;
  const { target, state } = await readTarget(reader, configured);
  const own = state.detector.histories.flatMap(({ confirmed, diagnosis }) =>
    confirmed ? scopeFor(target, diagnosis.reply) : [],
  );
  const incidents = await readIncidents(
    store,
    unique([...own, scopeOf(target, 'project'), scopeOf(target, 'account')]),
  );
  const seenOn = incidents.flatMap((incident) =>
    isFiring(incident) && coversAll(incident.scope) ? incident.diagnosis.reply.target : [],
  );
  const witnesses = await readTargets(reader, fleet.known(unique(seenOn).filter((id) => id !== target.id)));
  const isRefilled = state.refilledDay === providerOf(target).quotaDay(reader.now()).from;
  const [traffic, google] =
    isRefilled || incidents.length > 0
      ? await Promise.all([store.traffic.read(target.id), readGoogleCounts(reader, [target])])
      : [emptyTraffic()];
  return gateOf({ target, state, incidents, witnesses, traffic, google: google?.get(target.id), now: reader.now() });
}
