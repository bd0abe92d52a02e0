import { TIERS, type Tier } from '../targets/limits.ts';

// How Google Cloud names Gemini's quotas.

/** The quotas of one tier, for generating or for embedding. */
export interface Family {
  name: string;
  kind: 'generate' | 'embed';
  tier: Tier;
  requests: string;
  tokens: string;
}

const TIER_NAMES: Record<Tier, string> = {
  free: 'free_tier',
  tier1: 'paid_tier',
  tier2: 'paid_tier_2',
  tier3: 'paid_tier_3',
};

export const FAMILIES: Family[] = TIERS.flatMap((tier) => [
  {
    name: `generate ${tier}`,
    kind: 'generate',
    tier,
    requests: tier === 'tier1' ? 'generate_requests_per_model' : `generate_content_${TIER_NAMES[tier]}_requests`,
    tokens: `generate_content_${TIER_NAMES[tier]}_input_token_count`,
  },
  {
    name: `embed ${tier}`,
    kind: 'embed',
    tier,
    requests: `embed_content_${TIER_NAMES[tier]}_requests`,
    tokens: `embed_content_${TIER_NAMES[tier]}_tokens`,
  },
]);

export type QuotaKind = 'rpm' | 'rpd' | 'tpm' | 'tpd';

/** Which limit a name such as GenerateRequestsPerDayPerProjectPerModel-FreeTier is. */
export function quotaKindOf(measure: 'requests' | 'tokens', limitName = ''): QuotaKind | undefined {
  const window = /Per(Minute|Day)/.exec(limitName)?.[1];
  if (!window || limitName.includes('PerUser')) return undefined;
  return `${measure === 'requests' ? 'r' : 't'}p${window === 'Day' ? 'd' : 'm'}`;
}

/** Each drops a part of a model's ID that its quota's name may lack. */
const SHORTENINGS: [RegExp, string][] = [
  [/^(?:.*\/)?/, ''],
  [/-customtools$/, ''],
  [/-(?:\d\d-\d\d(?:\d\d)?|\d{4})$/, ''],
  [/-(?:preview|exp)\b/, ''],
  [/embedding-001$/, 'embedding-1.0'],
  [/-\d{3}$/, ''],
  [/-it$/, ''],
  [/-a\d+b$/, ''],
];

function namesFor(model: string): string[] {
  const names = [model];
  for (const [part, rest] of SHORTENINGS) names.push((names.at(-1) ?? '').replace(part, rest));
  return names;
}

/** The name among `known` under which a model is counted. An alias counts under the model that it is `servedAs`. */
export function quotaNameOf(model: string, servedAs: string | undefined, known: Set<string | null>): string | null {
  return [...namesFor(model), ...(servedAs ? namesFor(servedAs) : [])].find((name) => known.has(name)) ?? null;
}
