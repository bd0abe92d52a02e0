import { quotaDay } from './calendar.ts';
import { type Cause, familyOf, isNoisy } from './causes.ts';
import { type Evidence, type Failure, isFailure } from './evidence.ts';
import { groupBy } from './lists.ts';
import { sum } from './numbers.ts';
import { DAY, HOUR, MINUTE, SECOND, startOfMinute } from './time.ts';

/** One or more of an application's calls that met the same thing. */
export type Sighting = Evidence & { count: number };

/** What applications have reported of one target. */
export interface Traffic {
  /** Successes by the start of the quota day. */
  days: Record<number, number>;
  /** The last hour: each clock minute's start, successes and refusals. Short, since every report rewrites it. */
  minutes: [number, number, number][];
  /** The latest evidence drawn from it. */
  spoke: { at: number; cause: Cause | 'ok' } | null;
  /** The last refusal that needs no confirming. `recurs` once successes have come between two of them. */
  hardRefusal: { at: number; recurs: boolean } | null;
  warnedDay: number;
  /** So that a job delivered twice counts once. */
  batches: string[];
}

/** The share of calls that must be refused for a noisy cause to count. */
const NOISY_SHARE = { minute: 0.1, burst: 0.25 };
const FEWEST_BURST_REFUSALS = 2;
const FEWEST_SUDDEN_REFUSALS = 20;
/** Past this many refusals for each success, more of them change no verdict and no rate. */
const MOST_REFUSALS_A_SUCCESS = 20;
/** However many reports arrive, they make one piece of evidence in this time. */
const EVIDENCE_GAP_MS = 15 * SECOND;
const QUIET_EVIDENCE_GAP_MS = 5 * MINUTE;
/** One worker with a bad key among many good ones must not open and end an incident with every report. */
const RECURRING_HOLD_MS = 5 * MINUTE;
const RECURS_WITHIN_MS = 30 * MINUTE;
const DAYS_KEPT_MS = 22 * DAY;
const BATCHES_KEPT = 12;
/** Older minutes are merged, five into one. */
const EXACT_MINUTES_MS = 5 * MINUTE;

export function emptyTraffic(): Traffic {
  return { days: {}, minutes: [], spoke: null, hardRefusal: null, warnedDay: 0, batches: [] };
}

/** Mistakes in an application's own request say nothing about the project or the model. */
export function isOwnMistake({ cause, message }: Evidence): boolean {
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

function count(traffic: Traffic, { at, cause, count: calls }: Sighting): void {
  const known = traffic.minutes.find(([start]) => start === startOfMinute(at));
  const minute = known ?? [startOfMinute(at), 0, 0];
  if (!known) traffic.minutes.push(minute);
  minute[cause === 'ok' ? 1 : 2] += calls;
  const day = quotaDay(at).from;
  if (cause === 'ok') traffic.days[day] = (traffic.days[day] ?? 0) + calls;
}

/** Refusals are reported sooner than successes, so a high share early in a minute counts only if it is new. */
function isSuddenOutage(traffic: Traffic, at: number): boolean {
  const minute = startOfMinute(at);
  const { ok, refused } = countsSince(traffic, minute, at + 1);
  return refused >= Math.max(FEWEST_SUDDEN_REFUSALS, 3 * ok, 4 * countsSince(traffic, minute - MINUTE, minute).refused);
}

function isSustained(traffic: Traffic, { at, cause }: Failure): boolean {
  if (!isNoisy(cause)) return true;
  const isBurst = familyOf(cause) === 'burst';
  if (isBurst && isSuddenOutage(traffic, at)) return true;
  const { ok, refused } = countsSince(traffic, startOfMinute(at) - (isBurst ? MINUTE : 0), at + 1);
  return (
    refused >= (isBurst ? FEWEST_BURST_REFUSALS : 1) &&
    refused / (ok + refused) >= NOISY_SHARE[isBurst ? 'burst' : 'minute']
  );
}

function failureEvidence(traffic: Traffic, sightings: Sighting[]): Evidence | undefined {
  const failures = sightings.filter((sighting): sighting is Sighting & Failure => isFailure(sighting));
  const failure =
    failures.findLast(({ cause }) => !isNoisy(cause)) ?? failures.toSorted((a, b) => a.count - b.count).at(-1);
  if (!failure || !isSustained(traffic, failure)) return undefined;
  const { spoke, hardRefusal } = traffic;
  if (!isNoisy(failure.cause)) {
    const isSoonAfter = hardRefusal !== null && failure.at - hardRefusal.at < RECURS_WITHIN_MS;
    const recurs = isSoonAfter && (hardRefusal.recurs || spoke?.cause === 'ok');
    traffic.hardRefusal = { at: Math.max(failure.at, hardRefusal?.at ?? 0), recurs };
  }
  const isRepeat = spoke && spoke.cause !== 'ok' && (spoke.cause === failure.cause || isNoisy(failure.cause));
  const isNewMinute =
    spoke && familyOf(failure.cause) === 'minute' && startOfMinute(failure.at) > startOfMinute(spoke.at);
  if (isRepeat && !isNewMinute && failure.at - spoke.at < EVIDENCE_GAP_MS) return undefined;
  const { count: _calls, ...evidence } = failure;
  return { ...evidence, partial: countsSince(traffic, startOfMinute(failure.at), failure.at + 1).ok > 0 };
}

function passEvidence(traffic: Traffic, sightings: Sighting[], inTrouble: boolean): Evidence | undefined {
  const pass = sightings.findLast(({ cause }) => cause === 'ok');
  if (!pass) return undefined;
  const { spoke, hardRefusal } = traffic;
  if (hardRefusal && pass.at <= hardRefusal.at + (hardRefusal.recurs ? RECURRING_HOLD_MS : 0)) return undefined;
  if (spoke?.cause === 'ok' && pass.at - spoke.at < (inTrouble ? EVIDENCE_GAP_MS : QUIET_EVIDENCE_GAP_MS))
    return undefined;
  // Successes early in a minute prove nothing while the minute before ended in refusals.
  const { ok, refused } = countsSince(traffic, startOfMinute(pass.at) - MINUTE, pass.at + 1);
  const refusalsWereHard = hardRefusal !== null && pass.at - hardRefusal.at < 2 * MINUTE;
  if (!refusalsWereHard && refused / (ok + refused) >= NOISY_SHARE.minute) return undefined;
  const { count: _calls, ...evidence } = pass;
  return evidence;
}

function isOverwhelming(traffic: Traffic, failure: Failure): boolean {
  const { ok, refused } = countsSince(traffic, startOfMinute(failure.at), failure.at + 1);
  return !isNoisy(failure.cause) || (isSustained(traffic, failure) && refused >= MOST_REFUSALS_A_SUCCESS * (ok + 1));
}

function tidy(traffic: Traffic, now: number): void {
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

/** Counts a batch of reports in, and draws from it the few pieces of evidence that it amounts to. */
export function absorb(
  before: Traffic,
  batch: { id: string; sightings: Sighting[] },
  inTrouble: boolean,
  now: number,
): { traffic: Traffic; evidence: Evidence[] } | undefined {
  const sightings = batch.sightings.filter((sighting) => !isOwnMistake(sighting)).toSorted((a, b) => a.at - b.at);
  if (sightings.length === 0 || before.batches.includes(batch.id)) return undefined;
  const traffic = structuredClone(before);
  const evidence: Evidence[] = [];
  for (const ofMinute of groupBy(sightings, ({ at }) => startOfMinute(at)).values()) {
    for (const sighting of ofMinute) count(traffic, sighting);
    const next =
      failureEvidence(traffic, ofMinute) ?? passEvidence(traffic, ofMinute, inTrouble || evidence.length > 0);
    if (!next || next.at < (traffic.spoke?.at ?? 0)) continue;
    evidence.push(next);
    traffic.spoke = { at: next.at, cause: next.cause };
  }
  // More of a fault that has just been noted changes nothing, and is not worth a write.
  const addsNothing = sightings.every((sighting) => isFailure(sighting) && isOverwhelming(before, sighting));
  if (evidence.length === 0 && addsNothing) return undefined;
  traffic.batches = [...traffic.batches, batch.id].slice(-BATCHES_KEPT);
  tidy(traffic, now);
  return { traffic, evidence };
}
