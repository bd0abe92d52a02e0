import pLimit from 'p-limit';
import { groupBy } from '../../functions/common/lists.ts';
import { CloudReader } from '../../functions/google/api.io.ts';
import { noGoogleCounts } from '../../functions/google/counting.ts';
import { readKeyUse } from '../../functions/google/keys.io.ts';
import { asProblem, doWithout, type Problem } from '../../functions/google/problem.ts';
import { type CloudState, noCloudState } from '../../functions/google/project.ts';
import { readProject } from '../../functions/google/read-project.io.ts';
import type { TargetReading } from '../../functions/google/reading.ts';
import { providerOf } from '../../functions/providers/provider.ts';
import type { Target } from '../../functions/targets/fleet.ts';
import { resolveTarget } from '../../functions/targets/limits.ts';
import { usualDay } from '../../functions/usage/past-days.ts';
import type { Quota } from '../../functions/usage/quota.ts';
import { usageOf } from '../../functions/usage/usage.ts';
import { localGoogle } from '../local/google.ts';
import { network } from './setup.ts';

/** What Google says of one project now, with no monitor running. */
export interface Asked {
  cloud: CloudReader;
  /** With no usage, if `problem` kept it from being read. */
  quotas: Quota[];
  state: CloudState | null;
  problem: Problem | null;
  /** Why Cloud Quotas could not be read. */
  limitsProblem: Problem | null;
}

export interface Asking {
  zone: string;
  /** The model that an alias is known to be served as, by target. */
  servedAs?: Map<string, string | undefined>;
  withKeys?: boolean;
}

const PARALLEL_PROJECTS = 20;

async function askProject(cloud: CloudReader, targets: Target[], { zone, servedAs, withKeys }: Asking): Promise<Asked> {
  const now = network.now();
  const { quotaDay } = providerOf(targets[0] as Target);
  const subjects = targets.map((target) => ({
    target,
    state: { probed: null, servedAs: servedAs?.get(target.id) },
    counts: noGoogleCounts(),
  }));
  try {
    const [reading, keyUse] = await Promise.all([
      readProject(cloud, noCloudState(cloud.project), subjects, now),
      withKeys && targets[0]?.provider !== 'vertex'
        ? readKeyUse(cloud, quotaDay(now).from, quotaDay, now).catch(doWithout(null))
        : null,
    ]);
    const quotas = targets.map((configured, index) => {
      const { counts, limits } = reading.targets[index] as TargetReading;
      const target = resolveTarget(configured, { stated: {}, google: limits }, now);
      const google =
        counts.quotaName === null ? undefined : { ...counts, usual: usualDay(counts.days, quotaDay(now), zone) };
      return { target, usage: usageOf(target, { google }, now), keyUse, problem: null, isRefused: false };
    });
    return { cloud, quotas, state: reading.state, problem: null, limitsProblem: reading.listing?.problem ?? null };
  } catch (error) {
    const problem = asProblem(error);
    const quotas = targets.map((target) => ({
      target: resolveTarget(target, { stated: {} }, now),
      usage: null,
      keyUse: null,
      isRefused: false,
      problem,
    }));
    return { cloud, quotas, state: null, problem, limitsProblem: null };
  }
}

/** Asks about each project among the targets that has a `cloudProject`. It spends no Gemini quota. */
export function askGoogle(targets: Target[], asking: Asking): Promise<Asked[]> {
  const host = { google: localGoogle(), fetch: network.fetch };
  const projects = groupBy(
    targets.filter(({ cloudProject }) => cloudProject),
    ({ project }) => project,
  );
  return pLimit(PARALLEL_PROJECTS).map(projects.values(), (own) =>
    askProject(new CloudReader(host, own[0]?.cloudProject ?? ''), own, asking),
  );
}
