import type { Target } from '../targets/fleet.ts';
import { type GoogleLimits, LIMIT_KINDS, type Tier } from '../targets/limits.ts';
import type { Problem } from './problem.ts';
import { type Family, type QuotaKind, quotaNameOf } from './quotas.ts';

export interface ListedLimit {
  family: Family;
  quota: QuotaKind;
  /** `null` for the default of the models that are not named. */
  model: string | null;
  value: number;
}

/** A project's limits in every tier, the most trusted first. */
export interface Listing {
  limits: ListedLimit[];
  isBilled: boolean;
  /** Why Cloud Quotas could not be read. */
  problem: Problem | null;
}

export function kindOfQuota({ api, model }: Pick<Target, 'api' | 'model'>): Family['kind'] {
  return api === 'embed' || /embed/i.test(model) ? 'embed' : 'generate';
}

/** The limits that Google lists for a target in one tier. `quotaName` is the name that its usage has been seen under. */
export function limitsFor(
  target: Target,
  { tier, servedAs, quotaName }: { tier: Tier; servedAs: string | undefined; quotaName: string | null },
  { limits }: Listing,
): GoogleLimits {
  const own = limits.filter(({ family }) => family.tier === tier && family.kind === kindOfQuota(target));
  const name = quotaName ?? quotaNameOf(target.model, servedAs, new Set(own.map(({ model }) => model)));
  const entries = LIMIT_KINDS.flatMap((kind) => {
    // The default would be wrong for a model that is listed under a name which was not recognised.
    const names = name === null ? [] : [name, ...(quotaName ? [null] : [])];
    const value = names
      .map((model) => own.find((limit) => limit.quota === kind && limit.model === model))
      .find(Boolean)?.value;
    // A limit of zero is for a probe to report, as its reply says whether the quota is spent or was never there.
    if (!value) return [];
    // Cloud Quotas writes no limit as -1, and Monitoring as the largest 64-bit number.
    const isUnlimited = value < 0 || !Number.isSafeInteger(value);
    return [[kind, isUnlimited ? (kind === 'rpd' ? 'unlimited' : null) : value]];
  });
  return { tier, ...Object.fromEntries(entries) };
}
