import { MINUTE, startOfMinute } from '../../functions/common/time.ts';
import { kindOfQuota } from '../../functions/google/limits.ts';
import { GEMINI } from '../../functions/google/problem.ts';
import { FAMILIES, type QuotaKind } from '../../functions/google/quotas.ts';
import type { Tier } from '../../functions/targets/limits.ts';
import type { MeteredMinute, QuotaMeter } from './quota-meter.ts';

// The raw series that Google is documented, or has been reported, to write. No real ones have been seen.

export interface RawSeries {
  metric: Record<string, string>;
  resource: Record<string, string>;
  /** The value that a minute gives it, if any. */
  valueIn(minute: MeteredMinute): number | string | undefined;
  meter: QuotaMeter;
}

/** What is not known of the real service, and so must work either way. */
export interface Quirks {
  /** `usage` includes the requests that a quota refused. */
  countsRefusals: boolean;
  writesExceeded: boolean;
}

export const KEYS_METRIC = 'serviceruntime.googleapis.com/api/request_count';
const UNLIMITED = '9223372036854775807';
const TIER_ENDINGS: Record<Tier, string> = { free: '-FreeTier', tier1: '', tier2: '-PaidTier2', tier3: '-PaidTier3' };

export function limitName(quota: QuotaKind, tier: Tier): string {
  const window = quota.endsWith('d') ? 'Day' : 'Minute';
  const name = quota.startsWith('r')
    ? `GenerateRequestsPer${window}PerProjectPerModel`
    : `GenerateContentInputTokensPerModelPer${window}`;
  return name + TIER_ENDINGS[tier];
}

export function quotaModel({ target }: QuotaMeter): string {
  return target.model.replace(/-preview$/, '').replace(/embedding-001$/, 'embedding-1.0');
}

export function keyId(name: string): string {
  return Buffer.from(name).toString('hex');
}

function keySeries(meter: QuotaMeter, keys: string[]): RawSeries[] {
  return keys.map((key) => ({
    meter,
    metric: { response_code_class: '2xx' },
    resource: {
      service: GEMINI,
      credential_id: `apikey:${keyId(key)}`,
      method: 'google.ai.generativelanguage.v1beta.GenerativeService.GenerateContent',
    },
    valueIn: (minute) => minute.keys[key],
  }));
}

function vertexSeries(meter: QuotaMeter, type: string): RawSeries[] {
  const resource = { model_user_id: meter.target.model, location: meter.target.location ?? '', publisher: 'google' };
  const values: Record<string, [Record<string, string>, RawSeries['valueIn']][]> = {
    model_invocation_count: [
      [{ response_code: '200' }, ({ served }) => served.requests],
      [{ response_code: '429' }, ({ refused }) => refused.requests],
      [{ response_code: '200', method: 'CountTokens' }, () => 1],
    ],
    token_count: [
      [{ type: 'input' }, ({ served }) => served.tokens],
      [{ type: 'output' }, ({ served }) => served.requests],
    ],
  };
  const name = type.replace('aiplatform.googleapis.com/publisher/online_serving/', '');
  return (values[name] ?? []).map(([metric, valueIn]) => ({ meter, metric, resource, valueIn }));
}

/** One target's series of a metric type. */
export function seriesFor(
  meter: QuotaMeter,
  type: string,
  keys: string[],
  { countsRefusals, writesExceeded }: Quirks,
): RawSeries[] {
  if (meter.target.provider === 'vertex') return vertexSeries(meter, type);
  if (type === KEYS_METRIC) return keySeries(meter, keys);
  const [, , name, metric] = type.split('/');
  const family = FAMILIES.find(({ requests, tokens }) => name === requests || name === tokens);
  if (family?.kind !== kindOfQuota(meter.target) || (metric === 'exceeded' && !writesExceeded)) return [];
  const { tier } = family;
  const measure = name === family.requests ? 'requests' : 'tokens';
  // Tier 1 has no series for its daily limit on requests, and only the free tier has one for tokens.
  const hasDaily = measure === 'requests' ? tier !== 'tier1' : tier === 'free';
  const quotas = (measure === 'requests' ? (['rpm', 'rpd'] as const) : (['tpm', 'tpd'] as const)).slice(
    0,
    hasDaily ? 2 : 1,
  );
  const valueIn = (quota: QuotaKind, { served, refused, exceeded }: MeteredMinute): number | string | undefined => {
    if (metric === 'usage') return served[measure] + (countsRefusals ? refused[measure] : 0);
    if (metric === 'exceeded') return exceeded[quota];
    const limit = quota === 'tpd' ? null : meter.limits[quota];
    return limit === 'unknown' || tier !== meter.tier
      ? undefined
      : typeof limit === 'number'
        ? String(limit)
        : UNLIMITED;
  };
  return quotas.flatMap((quota) =>
    (metric === 'limit' ? ['global', 'us-east1'] : ['global']).map((location) => ({
      meter,
      metric: { model: quotaModel(meter), limit_name: limitName(quota, tier) },
      resource: { location },
      valueIn: (minute: MeteredMinute) => (minute.tier === tier ? valueIn(quota, minute) : undefined),
    })),
  );
}

/** Each bucket's end and value, newest first. Buckets count back from `until`, and a minute shows once it is `visibleUntil`. */
export function pointsOf(
  same: RawSeries[],
  { from, until, stepMs, visibleUntil }: Record<'from' | 'until' | 'stepMs' | 'visibleUntil', number>,
): [number, number | string][] {
  const points: [number, number | string][] = [];
  for (let end = startOfMinute(Math.min(until, visibleUntil)); end > from; end -= MINUTE) {
    const bucket = until - Math.floor((until - end) / stepMs) * stepMs;
    for (const { meter, valueIn } of same) {
      const minute = meter.minuteAt(end - MINUTE);
      const value = minute && valueIn(minute);
      const last = value ? points.at(-1) : undefined;
      if (value && last?.[0] !== bucket) points.push([bucket, value]);
      // A gauge is a string, and keeps its latest value.
      else if (last && typeof value === 'number') last[1] = Number(last[1]) + value;
    }
  }
  return points;
}
