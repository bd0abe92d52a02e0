import { dig, parseJson } from '../common/json.ts';
import { iso, type Period, SECOND } from '../common/time.ts';
import { messageOf } from '../common/usage-error.ts';
import { atOrigin, type GoogleAccess } from './access.ts';
import { GoogleError, MONITORING, refusalKind } from './problem.ts';

const MOST_PAGES = 200;
/** For all the calls about one project, and within the time of the Lambda that makes them. */
const DEADLINE_MS = 25 * SECOND;

interface Point {
  interval?: { endTime?: string };
  value?: { int64Value?: string };
}

export interface Series {
  labels: Record<string, string | undefined>;
  /** Each period's start and its value. */
  points: [at: number, value: number][];
}

export interface SeriesQuery {
  type: string;
  /** It must be a whole number of steps, since Google counts them back from its end. */
  period: Period;
  stepMs: number;
  /** The labels by which counts are summed. Without them it is a gauge, whose latest value in each step is read. */
  sumBy?: string[];
  filter?: string;
}

/** One round of calls to Google Cloud about one project. Each method throws a `GoogleError`. */
export class CloudReader {
  readonly project: string;
  readonly #host: { google: GoogleAccess; fetch: typeof fetch };
  readonly #signal = AbortSignal.timeout(DEADLINE_MS);
  #headers: Promise<Record<string, string>> | undefined;

  constructor(host: { google: GoogleAccess; fetch: typeof fetch }, project: string) {
    this.#host = host;
    this.project = project;
  }

  async #get(url: URL, mayRenew = true): Promise<unknown> {
    const { google, fetch } = this.#host;
    this.#headers ??= google.headers();
    const headers = await this.#headers;
    const token = headers.authorization?.replace('Bearer ', '');
    const unanswered = (error: unknown): never => {
      const reason = this.#signal.aborted ? 'it took too long' : (dig(error, 'cause', 'code') ?? messageOf(error));
      throw new GoogleError('outage', url.host, `No reply: ${reason}.`, [token]);
    };
    const response = await fetch(atOrigin(url.href, google.origin), {
      headers,
      redirect: 'manual',
      signal: this.#signal,
    }).catch(unanswered);
    const body = parseJson(await response.text().catch(unanswered));
    if (response.status === 401 && mayRenew) {
      this.#headers = google.headers(headers.authorization);
      return this.#get(url, false);
    }
    const said = String(dig(body, 'error', 'message') ?? 'not a reply of Google Cloud');
    // A metric that was never written may not exist yet.
    if (response.status === 404 && /Cannot find metric/i.test(said)) return {};
    if (!response.ok || body === undefined)
      throw new GoogleError(refusalKind(response.status, body), url.host, `HTTP ${response.status}: ${said}`, [token]);
    if (dig(body, 'executionErrors', 0)) throw new GoogleError('outage', url.host, 'It gave only part of the figures.');
    return body;
  }

  /** The entries of `field` on every page. */
  async list(url: URL, field: string): Promise<unknown[]> {
    const pages: unknown[] = [];
    while (pages.length < MOST_PAGES) {
      const body = await this.#get(url);
      pages.push(dig(body, field) ?? []);
      const next = dig(body, 'nextPageToken');
      if (!next) return pages.flat();
      url.searchParams.set('pageToken', String(next));
    }
    throw new GoogleError('outage', url.host, `The reply has over ${MOST_PAGES} pages.`);
  }

  async series({ type, period, stepMs, sumBy, filter }: SeriesQuery): Promise<Series[]> {
    const { project } = this;
    const url = new URL(`https://${MONITORING}/v3/projects/${project}/timeSeries`);
    url.search = new URLSearchParams([
      // A project that hosts a metrics scope would also return the series of the others in it.
      ['filter', [`metric.type = "${type}"`, `project = "${project}"`, filter].filter(Boolean).join(' AND ')],
      ['interval.startTime', iso(period.from)],
      ['interval.endTime', iso(period.until)],
      ['aggregation.alignmentPeriod', `${stepMs / SECOND}s`],
      ['aggregation.perSeriesAligner', sumBy ? 'ALIGN_SUM' : 'ALIGN_NEXT_OLDER'],
      ...(sumBy
        ? [
            ['aggregation.crossSeriesReducer', 'REDUCE_SUM'],
            ...sumBy.map((label) => ['aggregation.groupByFields', label]),
          ]
        : []),
      ['pageSize', '20000'],
    ] as [string, string][]).toString();
    // A series that goes on over a page comes again, with other points.
    return (await this.list(url, 'timeSeries')).map((series) => ({
      labels: { ...(dig(series, 'resource', 'labels') as object), ...(dig(series, 'metric', 'labels') as object) },
      points: ((dig(series, 'points') ?? []) as Point[]).map(({ interval, value }) => {
        const last = Date.parse(interval?.endTime ?? '') - 1;
        return [last - (last % stepMs), Number(value?.int64Value ?? 0)];
      }),
    }));
  }
}
