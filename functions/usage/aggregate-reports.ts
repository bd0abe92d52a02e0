import { groupBy } from '../common/lists.ts';
import { MINUTE, SECOND, startOfMinute } from '../common/time.ts';
import { familyOf, isAboutCaller, isNoisy, isSeenByMetadataCheck } from '../detection/causes.ts';
import { isRefusal, type Observation, type Refusal } from '../detection/observation.ts';
import type { Target } from '../targets/fleet.ts';
import { count, countsSince, type ReportedCalls, type Traffic, tidy } from './traffic.ts';

// Turns the many reports from applications into a few observations. A window is the clock minute so far.

type Refused = ReportedCalls & Refusal;

/** However many reports arrive, they make one failing and one passing observation in this time. */
const GAP_MS = 15 * SECOND;
const QUIET_GAP_MS = 5 * MINUTE;
/** A fault that was last reported longer ago than this is a new one. */
const RECURS_WITHIN_MS = 30 * MINUTE;
/** Successes alone are no pass while this share of their minute was refused. */
const NOTABLE_SHARE = 0.1;
/** Past this many refusals for each success, more of them change no verdict and no rate. */
const MOST_REFUSALS_A_SUCCESS = 20;
const BATCHES_KEPT = 12;

/** A project's fault refuses everyone. A refusal among successes is one odd request, or a worker with another key. */
function isStray(traffic: Traffic, { at, cause }: Refused): boolean {
  if (isNoisy(cause)) return false;
  const { ok, refused } = countsSince(traffic, startOfMinute(at) - MINUTE);
  if (isSeenByMetadataCheck(cause) && refused === 1 && ok > 0) return true;
  const { refusal, passedAt } = traffic.lastEmitted;
  const hasRecurred = refusal?.cause === cause && at - refusal.seenAt < RECURS_WITHIN_MS && passedAt > refusal.at;
  return hasRecurred && !isAboutCaller(cause) && ok >= refused;
}

function isRepeat({ lastEmitted: { refusal } }: Traffic, { at, cause }: Refused): boolean {
  const isNewMinute = familyOf(cause) === 'minute' && startOfMinute(at) !== startOfMinute(refusal?.at ?? 0);
  return refusal?.cause === cause && Math.abs(at - refusal.at) < GAP_MS && !isNewMinute;
}

function failure(traffic: Traffic, refused: Refused): Observation {
  const { count: calls, inputTokens: _tokens, service: _service, ...refusal } = refused;
  const { at, cause } = refusal;
  const minute = countsSince(traffic, startOfMinute(at), at + 1);
  traffic.lastEmitted.refusal = { at, seenAt: at, cause };
  const counts = isNoisy(cause) ? { passed: minute.ok, failed: minute.refused } : { passed: 0, failed: calls };
  return { source: 'application', from: startOfMinute(at), until: at, ...counts, refusal };
}

function pass(traffic: Traffic, { at }: ReportedCalls, gapMs: number): Observation | undefined {
  const { refusal, passedAt } = traffic.lastEmitted;
  const { ok, refused } = countsSince(traffic, startOfMinute(at), at + 1);
  const isDoubtful =
    refusal && (at <= refusal.at || (isNoisy(refusal.cause) && refused >= NOTABLE_SHARE * (ok + refused)));
  if (isDoubtful || (at - passedAt < gapMs && passedAt > (refusal?.at ?? 0))) return undefined;
  traffic.lastEmitted.passedAt = at;
  return { source: 'application', from: at, until: at, passed: ok, failed: 0, refusal: null };
}

function observe(traffic: Traffic, reports: ReportedCalls[], gapMs: number): Observation | undefined {
  const refusals = reports.filter(isRefusal);
  const refused =
    refusals.findLast(({ cause }) => !isNoisy(cause)) ?? refusals.toSorted((a, b) => a.count - b.count).at(-1);
  if (refused && !isStray(traffic, refused)) return isRepeat(traffic, refused) ? undefined : failure(traffic, refused);
  const { refusal } = traffic.lastEmitted;
  if (refusal && refusal.cause === refused?.cause) refusal.seenAt = refused.at;
  const passed = reports.findLast(({ cause }) => cause === 'ok');
  return passed && pass(traffic, passed, gapMs);
}

/** Counts a batch of reports in, and gives the observations that it amounts to. `undefined` if it changes nothing. */
export function aggregateReports(
  before: Traffic,
  { id, reports }: { id: string; reports: ReportedCalls[] },
  { target, inTrouble, now }: { target: Target; inTrouble: boolean; now: number },
): { traffic: Traffic; observations: Observation[] } | undefined {
  if (before.batches.includes(id)) return undefined;
  const traffic = structuredClone(before);
  const observations: Observation[] = [];
  for (const ofMinute of groupBy(
    reports.toSorted((a, b) => a.at - b.at),
    ({ at }) => startOfMinute(at),
  ).values()) {
    for (const report of ofMinute) count(traffic, target, report);
    const observation = observe(traffic, ofMinute, inTrouble || observations.length > 0 ? GAP_MS : QUIET_GAP_MS);
    if (observation) observations.push(observation);
  }
  // More of a fault that has just been noted is not worth a write.
  const addsNothing = reports.every(({ at, cause }) => {
    const { ok, refused } = countsSince(before, startOfMinute(at), at + 1);
    return cause !== 'ok' && refused >= MOST_REFUSALS_A_SUCCESS * (ok + 1);
  });
  if (observations.length === 0 && addsNothing) return undefined;
  traffic.batches = [...traffic.batches, id].slice(-BATCHES_KEPT);
  tidy(traffic, now);
  return { traffic, observations };
}
