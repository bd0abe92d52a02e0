import { sum } from '../common/numbers.ts';
import { MINUTE, startOfMinute } from '../common/time.ts';
import type { Cause } from '../detection/causes.ts';
import type { Sample } from '../detection/observation.ts';
import { providerOf } from '../providers/provider.ts';
import type { Target } from '../targets/fleet.ts';
import { addTo, addToMinute, type Counts, dayIn, hourOf, minutesAsOf, noCounts, topUsers } from './counts.ts';

/** One or more of an application's calls that met the same thing. `inputTokens` is of them all together. */
export type ReportedCalls = Sample & { count: number; inputTokens?: number; service?: string };

/** What applications have reported of one target. */
export interface Traffic {
  counts: Counts;
  /** The last few clock minutes: each one's start, successes and refusals. */
  minutes: [number, number, number][];
  /** The latest observations made of it. `seenAt` is when that cause was last reported, even if only by a stray. */
  lastEmitted: { passedAt: number; refusal: { at: number; seenAt: number; cause: Cause } | null };
  /** So that a job delivered twice counts once. */
  batches: string[];
}

const MINUTES_KEPT_MS = 5 * MINUTE;
const MOST_SERVICES = 20;

export function emptyTraffic(): Traffic {
  return { counts: noCounts(), minutes: [], lastEmitted: { passedAt: 0, refusal: null }, batches: [] };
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

function countUse(
  counts: Counts,
  target: Target,
  { at, cause, count: calls, inputTokens = 0, service }: ReportedCalls,
): void {
  const day = dayIn(counts, providerOf(target).quotaDay(at).from);
  if (at >= counts.asOf) Object.assign(counts, minutesAsOf(counts, at + 1), { asOf: at + 1 });
  addTo(cause === 'ok' ? day.requests : day.refusals, hourOf(day, at), calls);
  if (cause !== 'ok') return;
  addTo(day.inputTokens, hourOf(day, at), inputTokens);
  addToMinute(counts, at, calls, inputTokens);
  if (service) day.services = Object.fromEntries(topUsers([day.services ?? {}, { [service]: calls }], MOST_SERVICES));
}

export function count(traffic: Traffic, target: Target, report: ReportedCalls): void {
  const known = traffic.minutes.find(([start]) => start === startOfMinute(report.at));
  const minute = known ?? [startOfMinute(report.at), 0, 0];
  if (!known) traffic.minutes.push(minute);
  minute[report.cause === 'ok' ? 1 : 2] += report.count;
  countUse(traffic.counts, target, report);
}

export function tidy(traffic: Traffic, now: number): void {
  traffic.minutes = traffic.minutes.filter(([at]) => now - at < MINUTES_KEPT_MS);
}
