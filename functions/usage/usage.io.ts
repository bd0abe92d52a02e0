import { unique } from '../common/lists.ts';
import { MINUTE } from '../common/time.ts';
import type { Reader } from '../jobs/runtime.ts';
import { providerOf } from '../providers/provider.ts';
import type { Target } from '../targets/fleet.ts';
import { isRefusedForTheDay, type WatchedTarget } from '../targets/state.ts';
import type { Counts, UsageSource } from './counts.ts';
import { seriesOf, usualDay, withDays } from './past-days.ts';
import type { Quota } from './quota.ts';
import { usageOf } from './usage.ts';

/** Both sources may still add to a day for this long after its end. */
const STILL_CHANGING_MS = 80 * MINUTE;

/** Google's counts, if the target has a Cloud project and Google has ever had a series for it. */
export async function readGoogleCounts({ store, fleet }: Reader, targets: Target[]): Promise<Map<string, Counts>> {
  const rows = await store.googleCounts.readMany(
    targets.flatMap(({ id, cloudProject }) => (cloudProject ? id : [])),
    fleet.targets.length,
  );
  return new Map([...rows].filter(([, { quotaName }]) => quotaName !== null));
}

/** Gives each source's counts of a target. */
export async function readCounts(
  reader: Reader,
  targets: Target[],
): Promise<(id: string) => Partial<Record<UsageSource, Counts>>> {
  const ids = targets.map(({ id }) => id);
  const [google, traffic] = await Promise.all([
    readGoogleCounts(reader, targets),
    reader.store.traffic.readMany(ids, reader.fleet.targets.length),
  ]);
  return (id) => ({ google: google.get(id), applications: traffic.get(id)?.counts });
}

/** Gives what is known of a target's Cloud project. */
export async function readProjectFacts(
  { store, fleet }: Reader,
  targets: Target[],
): Promise<(target: Target) => Pick<Quota, 'keyUse' | 'problem'>> {
  const projects = unique(targets.flatMap(({ project, cloudProject }) => (cloudProject ? project : [])));
  const [keyUse, states] = await Promise.all([
    store.keyUse.readMany(projects, fleet.targets.length),
    store.cloudProjects.readMany(projects, fleet.targets.length),
  ]);
  return ({ project, cloudProject }) => ({
    keyUse: (cloudProject && keyUse.get(project)) || null,
    problem: (cloudProject && states.get(project)?.problem) || null,
  });
}

export async function readQuotas(reader: Reader, watched: WatchedTarget[]): Promise<Quota[]> {
  const targets = watched.map(({ target }) => target);
  const [countsOf, factsOf] = await Promise.all([readCounts(reader, targets), readProjectFacts(reader, targets)]);
  return watched.map(({ target, state }) => ({
    target,
    usage: usageOf(target, countsOf(target.id), reader.now()),
    ...factsOf(target),
    isRefused: isRefusedForTheDay(state),
  }));
}

/** Copies the counts' finished days to the target's past, learns the usual day from that, and drops what is settled. */
export async function fileFinishedDays<C extends Counts>(
  { store, fleet, now }: Reader,
  target: Target,
  source: UsageSource,
  counts: C,
): Promise<C> {
  const { quotaDay } = providerOf(target);
  const today = quotaDay(counts.asOf);
  const finished = counts.days.filter(({ from }) => from < today.from);
  if (finished.length === 0) return counts;
  const item = await store.pastDays.open(target.id);
  await item.change((past) => {
    const days = withDays(past[source], finished, now());
    return JSON.stringify(days) === JSON.stringify(past[source]) ? undefined : { value: { ...past, [source]: days } };
  });
  return {
    ...counts,
    usual: usualDay(seriesOf(item.value, counts.asOf), today, fleet.config.timezone),
    days: counts.days.filter(({ from }) => quotaDay(from).until > counts.asOf - STILL_CHANGING_MS),
  };
}
