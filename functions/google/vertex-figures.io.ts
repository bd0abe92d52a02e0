import { groupBy } from '../common/lists.ts';
import { MINUTE, SECOND } from '../common/time.ts';
import { providerOf } from '../providers/provider.ts';
import { servedName } from '../targets/fleet.ts';
import type { CloudReader } from './api.io.ts';
import { recount } from './counting.ts';
import { inHoursAndMinutes } from './figures.io.ts';
import { type Step, StepList, type Window, windowFrom } from './figures.ts';
import type { CloudState } from './project.ts';
import { type Reading, type Subject, withUnwatched } from './reading.ts';

// Vertex AI has metrics of its own: requests by their status, and tokens. It has no limits to read.

const PREFIX = 'aiplatform.googleapis.com/publisher/online_serving';
const PLACE = ['resource.label.model_user_id', 'resource.label.location'];
/** No delay is documented, and people see up to four minutes: this much more than for the Developer API. */
const EXTRA_DELAY_MS = 90 * SECOND;
const REREAD_MS = 30 * MINUTE;

/** Each of Google's models' steps, by `model@location`. */
export async function readVertexSteps(cloud: CloudReader, window: Window): Promise<Map<string, Step[]>> {
  const read = (metric: string, ...labels: string[]): ReturnType<typeof inHoursAndMinutes> =>
    inHoursAndMinutes(cloud, window, {
      type: `${PREFIX}/${metric}`,
      sumBy: [...PLACE, ...labels.map((label) => `metric.label.${label}`)],
    });
  const series = (
    await Promise.all([read('model_invocation_count', 'response_code', 'method'), read('token_count', 'type')])
  ).flat();
  // Other makers' models are served there too, and the monitor's own free checks are no traffic.
  const own = series.filter(
    ({ labels }) =>
      /^(?:gem|text-|imagen|veo|lyria)/.test(labels.model_user_id ?? '') && !/count_?tokens/i.test(labels.method ?? ''),
  );
  const byPlace = groupBy(own, ({ labels: { model_user_id: model = '', location = null } }) =>
    servedName({ model, location }),
  );
  return new Map(
    [...byPlace].map(([place, same]) => {
      const steps = new StepList();
      for (const { labels, points } of same) {
        for (const [at, value] of points) {
          const step = steps.at(at);
          if (labels.type === 'input') step.tokens += value;
          if (labels.response_code?.startsWith('2')) step.requests += value;
          if (labels.response_code === '429') step.exceeded.capacity = (step.exceeded.capacity ?? 0) + value;
        }
      }
      return [place, steps.inOrder()];
    }),
  );
}

export async function readVertexProject(
  cloud: CloudReader,
  before: CloudState,
  subjects: Subject[],
  now: number,
): Promise<Reading> {
  const earliest = Math.min(...subjects.map(({ counts }) => counts.asOf)) - REREAD_MS;
  const window = windowFrom(earliest, providerOf((subjects[0] as Subject).target).quotaDay, now - EXTRA_DELAY_MS);
  const byPlace = await readVertexSteps(cloud, window);
  const targets = subjects.map(({ target, counts }) => {
    const steps = byPlace.get(servedName(target)) ?? [];
    const quotaName = steps.length > 0 ? servedName(target) : counts.quotaName;
    return {
      limits: undefined,
      ...recount(
        { ...counts, quotaName },
        { target, limits: undefined, steps, countsRefusals: true, window, asOf: window.until },
      ),
    };
  });
  // The project's other locations may be watched under another name.
  const unwatched = [...byPlace.keys()].filter(
    (place) => !subjects.some(({ target }) => place.startsWith(`${target.model}@`)),
  );
  return { state: withUnwatched({ ...before, surveyedAt: now }, unwatched), targets, listing: undefined };
}
