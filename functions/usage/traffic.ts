import { groupBy } from '../common/lists.ts';
import { sum } from '../common/numbers.ts';
import { DAY, HOUR, MINUTE, startOfMinute } from '../common/time.ts';
import type { Cause } from '../detection/causes.ts';
import type { Sample } from '../detection/observation.ts';
import { providerOf } from '../providers/provider.ts';
import type { Target } from '../targets/fleet.ts';

/** One or more of an application's calls that met the same thing. */
export type ReportedCalls = Sample & { count: number };

/** What applications have reported of one target. */
export interface Traffic {
  /** Successes by the start of the quota day. */
  days: Record<number, number>;
  /** The last hour: each clock minute's start, successes and refusals. Short, since every report rewrites it. */
  minutes: [number, number, number][];
  /** The latest observations made of it. `seenAt` is when that cause was last reported, even if only by a stray. */
  lastEmitted: { passedAt: number; refusal: { at: number; seenAt: number; cause: Cause } | null };
  warnedDay: number;
  /** So that a job delivered twice counts once. */
  batches: string[];
}

const DAYS_KEPT_MS = 22 * DAY;
/** Older minutes are merged, five into one. */
const EXACT_MINUTES_MS = 5 * MINUTE;

export function emptyTraffic(): Traffic {
  return { days: {}, minutes: [], lastEmitted: { passedAt: 0, refusal: null }, warnedDay: 0, batches: [] };
}

/** Mistakes in an application's own request say nothing about the project or the model. */
export function isOwnMistake({ cause, message }: Pick<Sample, 'cause' | 'message'>): boolean {
  if (cause === 'bad_request' || cause === 'tool_quota') return true;
  if (cause === 'model_not_found')
    return !/\bmodels?\b/i.test(message) || /not supported for (?!generateContent)/.test(message);
  return cause === 'permission' && /\bfiles?\b|cached ?content|tuned ?model|corpus/i.test(message);
}

export function countsSince(
  traffic: Traffic,
  from: number,
  until = Number.POSITIVE_INFINITY,
): { ok: number; refused: number } {
  const minutes = traffic.minutes.filter(([at]) => at >= from && at < until);
  return { ok: sum(minutes.map(([, ok]) => ok)), refused: sum(minutes.map(([, , refused]) => refused)) };
}

export function count(traffic: Traffic, target: Target, { at, cause, count: calls }: ReportedCalls): void {
  const known = traffic.minutes.find(([start]) => start === startOfMinute(at));
  const minute = known ?? [startOfMinute(at), 0, 0];
  if (!known) traffic.minutes.push(minute);
  minute[cause === 'ok' ? 1 : 2] += calls;
  const day = providerOf(target).quotaDay(at).from;
  if (cause === 'ok') traffic.days[day] = (traffic.days[day] ?? 0) + calls;
}

export function tidy(traffic: Traffic, now: number): void {
  const bucketOf = ([at]: [number, number, number]): number =>
    now - at > 2 * EXACT_MINUTES_MS ? at - (at % EXACT_MINUTES_MS) : at;
  const buckets = groupBy(
    traffic.minutes.filter(([at]) => now - at < HOUR),
    bucketOf,
  );
  traffic.minutes = [...buckets].map(([at, same]) => [
    at,
    sum(same.map(([, ok]) => ok)),
    sum(same.map(([, , refused]) => refused)),
  ]);
  traffic.days = Object.fromEntries(Object.entries(traffic.days).filter(([day]) => now - Number(day) < DAYS_KEPT_MS));
}
