import { MINUTE } from '../common/time.ts';
import { lastSpan } from '../incidents/incident.ts';
import type { Incident, Watch } from '../incidents/model.ts';
import type { Context } from '../jobs/runtime.ts';
import { readWatches } from '../store/store.ts';
import { kindOf, type Target } from '../targets/fleet.ts';
import { withStatedLimits } from '../targets/limits.ts';
import type { Audience } from './audience.ts';
import type { IncidentView } from './messages/subject.ts';

const MOST_DETAILED = 3;
const RECENT_PASS_MS = 30 * MINUTE;

async function fallbackPassedAt({ store, now }: Context, target: Target): Promise<number | null> {
  const id = `${target.project}/${target.fallback}`;
  const { probed, watches } = await store.targets.read(id);
  if (probed?.cause !== 'ok' || now() - probed.at > RECENT_PASS_MS) return null;
  const isInTrouble = (await readWatches(store, watches)).some(({ trails }) => trails[id]);
  return isInTrouble ? null : probed.at;
}

/** Reads what an incident's message to one channel needs, beyond the incident itself. */
export async function viewOf(
  context: Context,
  watch: Watch,
  incident: Incident,
  audience: Audience,
): Promise<IncidentView> {
  const { fleet, store } = context;
  const { scope } = watch;
  const now = context.now();
  const met = fleet.known(lastSpan(incident).targets);
  const withLimits = async (target: Target): Promise<Target> =>
    withStatedLimits(target, (await store.targets.read(target.id)).stated, now);
  const targets = met.length <= MOST_DETAILED ? await Promise.all(met.map(withLimits)) : met;
  // Another model of the same project is no way round a fault of the whole project.
  const mayFallBack = incident.endedAt === null && (kindOf(scope) === 'target' || kindOf(scope) === 'model');
  const withFallback = met
    .filter(({ fallback, channel }) => mayFallBack && fallback && channel === audience.channel)
    .slice(0, MOST_DETAILED);
  const fallbacks = await Promise.all(
    withFallback.map(async (target) => ({ target, passedAt: await fallbackPassedAt(context, target) })),
  );
  return { fleet, scope, incident, audience, targets, fallbacks, suspected: Object.keys(watch.trails).length > 0, now };
}
