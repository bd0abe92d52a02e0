import { sum } from '../common/numbers.ts';
import { MINUTE } from '../common/time.ts';
import { needsPerson } from '../detection/causes.ts';
import { isFailing } from '../detection/history.ts';
import { readClientCount } from '../gate/polls.io.ts';
import { type Incident, isFiring, latestTargetsOf } from '../incidents/incident.ts';
import type { Reader } from '../jobs/runtime.ts';
import { mutesInForce } from '../store/store.ts';
import { alternativesOf, kindOf } from '../targets/fleet.ts';
import { readTargets } from '../targets/row.io.ts';
import { readGoogleCounts, readQuotas } from '../usage/usage.io.ts';
import { withUsualPace } from '../usage/usual-pace.ts';
import { audienceOf } from './audience.ts';
import type { Fallback, IncidentView } from './messages/subject.ts';
import type { OutboxEntry } from './outbox.ts';

const MOST_DETAILED = 3;
const MOST_FALLBACKS_READ = 10;
const RECENT_PASS_MS = 30 * MINUTE;

async function fallbackOf({ store, now }: Reader, id: string, location: string | null): Promise<Fallback> {
  const { probed, detector } = await store.targets.read(id);
  // One stray refusal does not outweigh a passing probe; only a confirmed fault does.
  const failsWith = detector.histories.find(isFailing)?.diagnosis.cause ?? null;
  return {
    id,
    location,
    failsWith,
    passedAt: probed?.cause === 'ok' && now() - probed.at <= RECENT_PASS_MS ? probed.at : null,
  };
}

/** Reads what an incident's message to one channel needs, beyond the incident itself. */
export async function viewOf(
  reader: Reader,
  { destination: channel, delivery }: OutboxEntry,
  incident: Incident,
): Promise<IncidentView> {
  const { fleet, store } = reader;
  const now = reader.now();
  const audience = audienceOf(fleet, incident, { channel, delivery }, await mutesInForce(store, now), now);
  const hit = fleet.known(latestTargetsOf(incident));
  const watched = await readTargets(reader, hit.length <= MOST_DETAILED ? hit : []);
  const detailed = watched.map(({ target }) => target);
  const google = await readGoogleCounts(reader, detailed);
  const paced = detailed.map((target) => withUsualPace(target, google.get(target.id), incident, now));
  const isAboutQuota =
    isFiring(incident) && kindOf(incident.scope) === 'target' && !needsPerson(incident.diagnosis.cause);
  const quotas = await readQuotas(reader, isAboutQuota ? watched : []);
  const targets = paced.length > 0 ? paced : hit;
  // Another model of the same project is no way round a fault of the whole project.
  const mayFallBack = isFiring(incident) && ['target', 'model'].includes(kindOf(incident.scope));
  const own = hit.filter((target) => mayFallBack && target.channel === channel);
  const candidates = own.flatMap((target) =>
    alternativesOf(target).map((id) => ({
      id,
      location: (target.otherLocations.includes(id) && fleet.target(id)?.location) || null,
    })),
  );
  const all = await Promise.all(
    candidates.slice(0, MOST_FALLBACKS_READ).map(({ id, location }) => fallbackOf(reader, id, location)),
  );
  const works = ({ passedAt, failsWith }: Fallback): number => Number(passedAt !== null && !failsWith);
  const fallbacks = all.toSorted((a, b) => works(b) - works(a)).slice(0, MOST_DETAILED);
  const asking = await Promise.all(
    audience.targets.slice(0, MOST_DETAILED).map(({ id }) => readClientCount(reader, id)),
  );
  return { fleet, incident, audience, delivery, targets, quotas, fallbacks, clients: sum(asking), now };
}
