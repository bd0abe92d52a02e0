import { dig } from '../common/json.ts';
import { groupBy } from '../common/lists.ts';
import { clip, redact } from '../common/redact.ts';
import { HOUR, type Period, startOfHour } from '../common/time.ts';
import { topUsers } from '../usage/counts.ts';
import type { CloudReader } from './api.io.ts';
import { API_KEYS, doWithout, GEMINI } from './problem.ts';
import type { KeyUse } from './project.ts';

const MOST_KEYS = 10;
const SPENDS_QUOTA = /\.(?:Stream|Bidi|Batch)?(?:Generate|Embed)\w*$|Interaction|Completion/;

/** By `credential_id`. The list holds no key strings. */
export async function readKeyNames(cloud: CloudReader): Promise<Map<string, string>> {
  const url = new URL(`https://${API_KEYS}/v2/projects/${cloud.project}/locations/global/keys?pageSize=300`);
  const keys = await cloud.list(url, 'keys');
  return new Map(keys.map((key) => [`apikey:${dig(key, 'uid')}`, String(dig(key, 'displayName') ?? '')]));
}

/** The requests of each key on each day since `from`. Google does not say which model they were for. */
export async function readKeyUse(
  cloud: CloudReader,
  from: number,
  quotaDay: (at: number) => Period,
  now: number,
): Promise<KeyUse> {
  const [series, names] = await Promise.all([
    cloud.series({
      type: 'serviceruntime.googleapis.com/api/request_count',
      filter: `resource.type = "consumed_api" AND resource.labels.service = "${GEMINI}"`,
      period: { from, until: startOfHour(now) + HOUR },
      stepMs: HOUR,
      sumBy: ['resource.label.credential_id', 'resource.label.method'],
    }),
    readKeyNames(cloud).catch(doWithout(new Map<string, string>())),
  ]);
  const uses = series.flatMap(({ labels: { credential_id: id = 'unknown', method }, points }) => {
    const name = clip(redact(names.get(id) || id), 64);
    return !method || SPENDS_QUOTA.test(method)
      ? points.map(([at, count]) => ({ day: quotaDay(at).from, use: { [name]: count } }))
      : [];
  });
  const days = [...groupBy(uses, ({ day }) => day)].map(([day, same]) => [
    day,
    Object.fromEntries(
      topUsers(
        same.map(({ use }) => use),
        MOST_KEYS,
      ),
    ),
  ]);
  return { readAt: now, days: Object.fromEntries(days) };
}
