import { dig } from '../common/json.ts';
import { HOUR, startOfMinute } from '../common/time.ts';
import type { CloudReader } from './api.io.ts';
import type { ListedLimit, Listing } from './limits.ts';
import { asProblem, doWithout, GEMINI, QUOTAS } from './problem.ts';
import { FAMILIES, type Family, quotaKindOf } from './quotas.ts';

/** Google writes a limit's points only near traffic. */
const LOOK_BACK_MS = 25 * HOUR;
const MEASURES = ['requests', 'tokens'] as const;

function limitsIn(info: unknown): ListedLimit[] {
  // Tier 1's daily limit has a metric of its own, which is that of its minute's limit with an ending.
  const metric = String(dig(info, 'metric'))
    .replace(`${GEMINI}/`, '')
    .replace(/_per_day$/, '');
  const family = FAMILIES.find(({ requests, tokens }) => metric === requests || metric === tokens);
  const quota = family && quotaKindOf(metric === family.tokens ? 'tokens' : 'requests', String(dig(info, 'quotaId')));
  if (!quota) return [];
  return [dig(info, 'dimensionsInfos') ?? []].flat().map((entry) => ({
    family,
    quota,
    model: String(dig(entry, 'dimensions', 'model') ?? '') || null,
    value: Number(dig(entry, 'details', 'value') ?? 0),
  }));
}

async function readCloudQuotas(cloud: CloudReader): Promise<Listing> {
  const url = new URL(
    `https://${QUOTAS}/v1/projects/${cloud.project}/locations/global/services/${GEMINI}/quotaInfos?pageSize=500`,
  );
  const infos = await cloud.list(url, 'quotaInfos');
  const eligibility = infos.map((info) => dig(info, 'quotaIncreaseEligibility'));
  const isBilled =
    eligibility.some((one) => dig(one, 'isEligible')) &&
    !eligibility.some((one) => dig(one, 'ineligibilityReason') === 'NO_VALID_BILLING_ACCOUNT');
  return { limits: infos.flatMap(limitsIn), isBilled, problem: null };
}

async function readGauges(cloud: CloudReader, family: Family, now: number): Promise<ListedLimit[]> {
  const period = { from: startOfMinute(now) - LOOK_BACK_MS, until: startOfMinute(now) };
  const read = MEASURES.map(async (measure) => {
    const series = await cloud.series({ type: `${GEMINI}/quota/${family[measure]}/limit`, period, stepMs: HOUR });
    return series.flatMap(({ labels: { model, limit_name: name }, points }) => {
      const quota = quotaKindOf(measure, name);
      return model && quota ? points.map(([at, value]) => ({ family, quota, model, value, at })) : [];
    });
  });
  // The newest comes first. The same limit is listed for each location, and must not be added up.
  return (await Promise.all(read)).flat().toSorted((a, b) => b.at - a.at);
}

/** Cloud Quotas lists every limit. Without it, Monitoring shows those of the models that have had traffic lately. */
export async function readLimits(cloud: CloudReader, families: Family[], now: number): Promise<Listing> {
  const [listing, gauges] = await Promise.all([
    readCloudQuotas(cloud).catch((error): Listing => ({ limits: [], isBilled: false, problem: asProblem(error) })),
    Promise.all(families.map((family) => readGauges(cloud, family, now).catch(doWithout([])))),
  ]);
  return { ...listing, limits: [...listing.limits, ...gauges.flat()] };
}
