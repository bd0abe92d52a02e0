import { unique } from '../common/lists.ts';
import { HOUR, MINUTE } from '../common/time.ts';
import type { CloudReader, Series, SeriesQuery } from './api.io.ts';
import type { Figure, Window } from './figures.ts';
import { GEMINI } from './problem.ts';
import { FAMILIES, type Family, quotaKindOf } from './quotas.ts';

const LONGEST_SILENCE_MS = 4 * MINUTE;
const LABELS = ['metric.label.model', 'metric.label.limit_name'];

/** A window's series: by the hour up to where its minutes begin, and without the points that are empty or outside it. */
export async function inHoursAndMinutes(
  cloud: CloudReader,
  { from, minutesFrom, until }: Window,
  query: Pick<SeriesQuery, 'type' | 'sumBy'>,
): Promise<Series[]> {
  const inSteps = async (stepMs: number, start: number, end: number): Promise<Series[]> =>
    start < end ? cloud.series({ ...query, stepMs, period: { from: start, until: end } }) : [];
  const series = await Promise.all([inSteps(HOUR, from, minutesFrom), inSteps(MINUTE, minutesFrom, until)]);
  return series.flat().map(({ labels, points }) => ({
    labels,
    points: points.filter(([at, value]) => value > 0 && at >= from && at < until),
  }));
}

async function read(
  cloud: CloudReader,
  family: Family,
  measure: 'requests' | 'tokens',
  metric: 'usage' | 'exceeded',
  window: Window,
): Promise<Figure[]> {
  const series = await inHoursAndMinutes(cloud, window, {
    type: `${GEMINI}/quota/${family[measure]}/${metric}`,
    sumBy: LABELS,
  });
  return series.flatMap(({ labels: { model, limit_name: limitName }, points }) => {
    const quota = quotaKindOf(measure, limitName);
    return model && quota && points.length > 0 ? { model, family, metric, quota, points } : [];
  });
}

/** It has been silent for no longer than it was between its latest points, and for no more than a few minutes. */
function isStillWritten({ points }: Figure, { until }: Window): boolean {
  const times = points
    .map(([at]) => at)
    .filter((at) => at >= until - 4 * LONGEST_SILENCE_MS)
    .toSorted((a, b) => a - b);
  const longestGap = Math.max(MINUTE, ...times.map((at, index) => at - (times[index - 1] ?? at)));
  return until - (times.at(-1) ?? 0) <= Math.min(longestGap, LONGEST_SILENCE_MS);
}

/**
 * Reads a project's requests, tokens and refusals. Google charges for each series, so other tiers than the `known` ones
 * are asked for only when those have gone quiet, as they do after a change of tier.
 */
export async function readFigures(
  cloud: CloudReader,
  window: Window,
  kinds: Family['kind'][],
  known: string[],
): Promise<Figure[]> {
  const readAll = async (
    families: Family[],
    measure: 'requests' | 'tokens',
    metric: 'usage' | 'exceeded',
  ): Promise<Figure[]> =>
    (await Promise.all(families.map((family) => read(cloud, family, measure, metric, window)))).flat();
  const wanted = FAMILIES.filter(({ kind }) => kinds.includes(kind));
  const expected = wanted.filter(({ name }) => known.includes(name));
  const requests = await readAll(expected, 'requests', 'usage');
  const busy = requests.filter((figure) => isStillWritten(figure, window));
  const others = wanted.filter(
    (family) => !expected.includes(family) && !busy.some((figure) => figure.family.kind === family.kind),
  );
  requests.push(...(await readAll(others, 'requests', 'usage')));
  const inUse = unique(requests.map(({ family }) => family));
  const mayRefuse = unique([...expected, ...inUse]);
  const rest = await Promise.all([
    readAll(inUse, 'tokens', 'usage'),
    readAll(mayRefuse, 'requests', 'exceeded'),
    readAll(mayRefuse, 'tokens', 'exceeded'),
  ]);
  return [...requests, ...rest.flat()];
}
