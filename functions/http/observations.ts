import { randomUUID } from 'node:crypto';
import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import * as z from 'zod/mini';
import { parseJson } from '../common/json.ts';
import { groupBy } from '../common/lists.ts';
import { redact } from '../common/redact.ts';
import { HOUR, MINUTE } from '../common/time.ts';
import { providerOf } from '../providers/provider.ts';
import { plainVerdict, redactVerdict } from '../providers/replies/classify.ts';
import type { Target } from '../targets/fleet.ts';
import { isOwnMistake, type ReportedCalls } from '../usage/traffic.ts';
import { bearerToken, openTarget } from './access.ts';
import type { Host } from './host.ts';
import type { RateLimit } from './rate-limit.ts';

const MOST_REPORTS = 100;
/** Older reports would raise alarms about what is long over. */
const OLDEST_MS = HOUR;
const LARGEST_SKEW_MS = 5 * MINUTE;

const SERVICE_NAME = 'must be a name of up to 64 characters';

const whole = (error: string, least: number, most: number): z.ZodMiniType<number> =>
  z.int({ error }).check(z.gte(least, { error }), z.lte(most, { error }));

const reportSchema = z.object(
  {
    project: z.string({ error: 'must be the project’s name in the config' }),
    model: z.string({ error: 'must be the model’s name' }),
    status: whole('must be an HTTP status from 200 to 599, as a number', 200, 599),
    body: z.nullish(
      z.union([z.string(), z.record(z.string(), z.unknown()), z.array(z.unknown())], {
        error: 'must be the reply as a string',
      }),
    ),
    count: z.nullish(whole('must be a whole number from 1 to 10,000,000', 1, 10_000_000)),
    inputTokens: z.nullish(whole('must be the input tokens of these calls together, as a whole number', 0, 1e13)),
    service: z.nullish(z.string({ error: SERVICE_NAME }).check(z.maxLength(64, { error: SERVICE_NAME }))),
    at: z.nullish(
      z.iso.datetime({ offset: true, error: 'must be an ISO 8601 time with its zone, such as 2027-01-02T09:30:00Z' }),
    ),
    retryAfter: z.nullish(z.union([z.string(), z.number()], { error: 'must be the Retry-After header' })),
  },
  { error: 'must be an object with project, model and status' },
);
type PostedReport = z.output<typeof reportSchema>;

function refuse(status: 400 | 413, message: string): never {
  throw new HTTPException(status, { message });
}

function readReports(text: string): PostedReport[] {
  const json = parseJson(text);
  if (json === undefined) refuse(400, 'The body is not JSON.');
  const all = [json].flat();
  if (all.length > MOST_REPORTS)
    refuse(413, `That is ${all.length} reports, and a request may hold ${MOST_REPORTS}. Use "count" for repeats.`);
  if (all.length === 0) refuse(400, 'The list holds no report.');
  return all.map((report, index) => {
    const { data, error } = reportSchema.safeParse(report);
    return (
      data ??
      refuse(400, `Report ${index + 1}: ${[...(error?.issues[0]?.path ?? []), error?.issues[0]?.message].join(' ')}.`)
    );
  });
}

function toReportedCalls(report: PostedReport, target: Target, token: string, now: number): ReportedCalls {
  const { status, count, retryAfter } = report;
  const at = report.at ? Date.parse(report.at) : now;
  if (at > now + LARGEST_SKEW_MS)
    refuse(400, `"at" is ${report.at}, which is in the future. Check the clock and the time zone.`);
  const body = typeof report.body === 'string' ? report.body : JSON.stringify(report.body ?? undefined);
  const verdict =
    status < 300 && !body
      ? plainVerdict('ok')
      : providerOf(target).readReply(
          { url: target.baseUrl, status, body: body ?? '', retryAfter: retryAfter?.toString() },
          at,
        );
  // A success's body is the application's output, which is not ours to judge or keep.
  const judged = status < 300 && verdict.cause === 'unreachable' ? plainVerdict('ok') : verdict;
  // A firewall's or a proxy's refusal is about that one request.
  const isFirewall =
    judged.cause === 'unreachable' ||
    (status === 403 && judged.cause === 'permission' && !/permission.denied/i.test(body ?? ''));
  return {
    ...redactVerdict(isFirewall ? plainVerdict('bad_request') : judged, [token]),
    target: target.id,
    at: Math.min(at, now),
    source: 'application',
    status,
    count: count ?? 1,
    inputTokens: report.inputTokens ?? undefined,
    service: redact(report.service ?? '', [token]).trim() || undefined,
  };
}

/** Takes all of a request's reports or none. */
export async function observationsRoute(host: Host, limit: RateLimit, c: Context): Promise<Response> {
  const token = bearerToken(c);
  const reports = readReports(await c.req.text());
  const now = host.now();
  const calls: ReportedCalls[] = [];
  for (const report of reports) {
    const target = await openTarget(host, token, report.project, report.model);
    if (calls.length === 0) limit.admit(target.project, now);
    calls.push(toReportedCalls(report, target, token, now));
  }
  const useful = calls.filter((reported) => !isOwnMistake(reported) && now - reported.at < OLDEST_MS);
  const jobs = [...groupBy(useful, ({ target }) => target)].map(([target, own]) => {
    return {
      job: { kind: 'observe' as const, id: randomUUID().slice(-12), target, reports: own },
      at: now,
      depth: 0,
    };
  });
  await host.queue.send(jobs);
  return c.json({ accepted: useful.length, ignored: calls.length - useful.length }, 202);
}
