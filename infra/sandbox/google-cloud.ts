import { groupBy, unique } from '../../functions/common/lists.ts';
import { iso, MINUTE, SECOND } from '../../functions/common/time.ts';
import { kindOfQuota } from '../../functions/google/limits.ts';
import { GEMINI } from '../../functions/google/problem.ts';
import { FAMILIES } from '../../functions/google/quotas.ts';
import { LIMIT_KINDS } from '../../functions/targets/limits.ts';
import { detail, googleError } from './gemini-replies.ts';
import {
  KEYS_METRIC,
  keyId,
  limitName,
  pointsOf,
  type Quirks,
  quotaModel,
  type RawSeries,
  seriesFor,
} from './metric-series.ts';
import type { QuotaMeter } from './quota-meter.ts';
import type { Canned, StandIn } from './stand-in.ts';

export const GOOGLE_TOKEN = 'ya29.sandbox-access-token';

type Service = 'monitoring' | 'quotas' | 'keys';

export const REFUSALS = {
  api: googleError(
    403,
    'PERMISSION_DENIED',
    'This API has not been used in project 123456789012 before or it is disabled.',
    [detail('ErrorInfo', { reason: 'SERVICE_DISABLED' })],
  ),
  billing: googleError(403, 'PERMISSION_DENIED', 'This API method requires billing to be enabled.', [
    detail('ErrorInfo', { reason: 'BILLING_DISABLED' }),
  ]),
  role: googleError(403, 'PERMISSION_DENIED', 'Permission denied (or the resource may not exist).'),
  outage: googleError(503, 'UNAVAILABLE', 'The service is currently unavailable.'),
};

/** What other tiers than a project's own list, as every tier is listed for every project. */
const OTHER_TIERS_LIMIT = '777';
const KEYS_DELAY_MS = 30 * MINUTE;

function page(entries: unknown[], field: string, query: URLSearchParams, most: number): Canned {
  const from = Number(query.get('pageToken') ?? 0);
  const until = from + Math.min(most, Number(query.get('pageSize') ?? most));
  return {
    status: 200,
    body: { [field]: entries.slice(from, until), nextPageToken: until < entries.length ? String(until) : undefined },
  };
}

/** Cloud Monitoring, Cloud Quotas, API Keys and the token services, over the meters of the projects that have a `cloudProject`. */
export class GoogleCloudStandIn {
  quirks: Quirks = { countsRefusals: false, writesExceeded: true };
  delayMs = 150 * SECOND;
  /** The most points on a page, so that series go on over pages. */
  pagePoints = 1000;
  isBilled = false;
  refuses: Partial<Record<Service, Canned>> = {};
  /** What Google would charge for: at least one for each call. */
  seriesReturned = 0;
  readonly #meters: () => QuotaMeter[];
  readonly #keysOf: (meter: QuotaMeter) => string[];
  readonly #times = new Map<number, string>();
  readonly #now: () => number;

  constructor(meters: () => QuotaMeter[], keysOf: (meter: QuotaMeter) => string[], now: () => number) {
    this.#meters = meters;
    this.#keysOf = keysOf;
    this.#now = now;
  }

  readonly handle: StandIn = (address, { headers }) => {
    const { pathname: path, searchParams: query } = new URL(address);
    if (path.endsWith('/token'))
      return { status: 200, body: { access_token: GOOGLE_TOKEN, expires_in: 3599, token_type: 'Bearer' } };
    if (headers.authorization !== `Bearer ${GOOGLE_TOKEN}`)
      return googleError(401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.');
    if (path.endsWith(':generateAccessToken'))
      return { status: 200, body: { accessToken: GOOGLE_TOKEN, expireTime: iso(Date.now() + 60 * MINUTE) } };
    const own = this.#meters().filter(({ target }) => target.cloudProject === path.split('/')[3]);
    if (own.length === 0) return REFUSALS.role;
    if (path.endsWith('/timeSeries')) return this.refuses.monitoring ?? this.#timeSeries(own, query);
    if (path.endsWith('/quotaInfos'))
      return this.refuses.quotas ?? page(this.#quotaInfos(own), 'quotaInfos', query, 10);
    const keys = unique(own.flatMap(this.#keysOf)).map((name) => ({ uid: keyId(name), displayName: name }));
    return this.refuses.keys ?? page(keys, 'keys', query, 2);
  };

  /** Each minute is asked for hundreds of times, and writing a time is slow. */
  #timeOf(at: number): string {
    const time = this.#times.get(at / MINUTE) ?? iso(at);
    this.#times.set(at / MINUTE, time);
    return time;
  }

  #quotaInfos(own: QuotaMeter[]): object[] {
    return FAMILIES.flatMap(({ kind, tier, requests, tokens }) =>
      LIMIT_KINDS.map((quota) => ({
        quotaId: limitName(quota, tier),
        metric: `${GEMINI}/${quota === 'tpm' ? tokens : requests}${quota === 'rpd' && requests.endsWith('per_model') ? '_per_day' : ''}`,
        quotaIncreaseEligibility:
          this.isBilled || own[0]?.tier !== 'free'
            ? { isEligible: true }
            : { ineligibilityReason: 'NO_VALID_BILLING_ACCOUNT' },
        dimensionsInfos: [
          ...own.flatMap((meter) => {
            const limit = meter.limits[quota];
            const value = meter.tier !== tier ? OTHER_TIERS_LIMIT : String(typeof limit === 'number' ? limit : -1);
            return kindOfQuota(meter.target) === kind && limit !== 'unknown'
              ? { dimensions: { model: quotaModel(meter) }, details: { value } }
              : [];
          }),
          { details: {} },
        ],
      })),
    );
  }

  #timeSeries(own: QuotaMeter[], query: URLSearchParams): Canned {
    const filter = query.get('filter') ?? '';
    const type = /metric\.type ?= ?"([^"]+)"/.exec(filter)?.[1];
    if (!type) return googleError(400, 'INVALID_ARGUMENT', 'The provided filter matches more than one metric.');
    const isGauge = type.endsWith('/limit');
    if (query.get('aggregation.perSeriesAligner') !== (isGauge ? 'ALIGN_NEXT_OLDER' : 'ALIGN_SUM'))
      return googleError(400, 'INVALID_ARGUMENT', 'The aligner cannot be applied to metrics of this kind.');
    // Every project is in the metrics scope of every other.
    const meters = /\bproject ?= ?"/.test(filter) ? own : this.#meters();
    for (const meter of meters) meter.playUntil(this.#now());
    const kept = query.getAll('aggregation.groupByFields').map((field) => field.split('.').at(-1));
    const only = (labels: Record<string, string>): object =>
      Object.fromEntries(Object.entries(labels).filter(([name]) => isGauge || kept.includes(name)));
    const labelsOf = ({ metric, resource }: RawSeries): object => ({
      metric: { type, labels: only(metric) },
      resource: { labels: only(resource) },
    });
    const stepMs = SECOND * Number.parseInt(query.get('aggregation.alignmentPeriod') ?? '', 10);
    const period = {
      from: Date.parse(query.get('interval.startTime') ?? ''),
      until: Date.parse(query.get('interval.endTime') ?? ''),
      stepMs,
      visibleUntil: this.#now() - (type === KEYS_METRIC ? KEYS_DELAY_MS : this.delayMs),
    };
    const raw = meters.flatMap((meter) => seriesFor(meter, type, this.#keysOf(meter), this.quirks));
    const first = Number(query.get('pageToken') ?? 0);
    const last = first + Math.min(this.pagePoints, Number(query.get('pageSize') ?? this.pagePoints));
    let total = 0;
    // A page is counted in points.
    const timeSeries = [...groupBy(raw, (series) => JSON.stringify(labelsOf(series))).values()].flatMap((same) => {
      const all = pointsOf(same, period);
      const shown = all.slice(Math.max(0, first - total), Math.max(0, last - total));
      total += all.length;
      const points = shown.map(([end, value]) => ({
        interval: { endTime: this.#timeOf(end) },
        value: { int64Value: String(value) },
      }));
      return points.length > 0 ? { ...labelsOf(same[0] as RawSeries), points } : [];
    });
    const nextPageToken = last < total ? String(last) : undefined;
    this.seriesReturned += Math.max(1, timeSeries.length);
    if (total === 0 && type.endsWith('/exceeded'))
      return googleError(404, 'NOT_FOUND', `Cannot find metric(s) that match type = "${type}".`);
    return { status: 200, body: timeSeries.length > 0 ? { timeSeries, nextPageToken } : {} };
  }
}
