import { quotaDay } from '../common/calendar.ts';
import { groupBy } from '../common/lists.ts';
import { MINUTE, SECOND, startOfMinute } from '../common/time.ts';
import { familyOf, isAboutCaller, isNoisy } from '../detection/causes.ts';
import { type Evidence, type Failure, isFailure } from '../detection/observation.ts';
import { count, countsSince, isOwnMistake, type ReportedCalls, type Traffic, tidy } from './traffic.ts';

// Which of the many reports from applications amount to evidence.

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
/** Many workers' reports arrive out of order by up to this much. */
const DISORDER_MS = MINUTE;
const BATCHES_KEPT = 12;

/** Refusals are reported sooner than successes, so a high share early in a minute counts only if it is new. */
function isSuddenOutage(traffic: Traffic, at: number): boolean {
  const minute = startOfMinute(at);
  const { ok, refused } = countsSince(traffic, minute, at + 1);
  return refused >= Math.max(FEWEST_SUDDEN_REFUSALS, 3 * ok, 4 * countsSince(traffic, minute - MINUTE, minute).refused);
}

function isSustained(traffic: Traffic, { at, cause }: Failure): boolean {
  const isBurst = familyOf(cause) === 'burst';
  if (isBurst && isSuddenOutage(traffic, at)) return true;
  const { ok, refused } = countsSince(traffic, startOfMinute(at) - (isBurst ? MINUTE : 0), at + 1);
  return (
    refused >= (isBurst ? FEWEST_BURST_REFUSALS : 1) &&
    refused / (ok + refused) >= NOISY_SHARE[isBurst ? 'burst' : 'minute']
  );
}

/** Notes a refusal that needs no confirming, and says whether to believe it. */
function noteHardRefusal(traffic: Traffic, { at, cause }: Failure, probePassedAt: number): boolean {
  const earlier =
    traffic.hardRefusal && at - traffic.hardRefusal.seenAt < RECURS_WITHIN_MS ? traffic.hardRefusal : undefined;
  const since = earlier?.since ?? at;
  const othersPass = probePassedAt > since || countsSince(traffic, startOfMinute(since) + MINUTE).ok > 0;
  const { ok, refused } = countsSince(traffic, startOfMinute(at) - MINUTE);
  // A project's fault refuses everyone. One that goes on among successes is a worker with another project's key.
  // A pause has kept successes away, so after a passing probe they get time to show.
  const outnumbers = refused > ok && at - probePassedAt > 2 * MINUTE;
  const isBelieved = isAboutCaller(cause) || !earlier || !othersPass || outnumbers;
  const holds = isAboutCaller(cause) && earlier !== undefined && (earlier.holds || traffic.spoke?.cause === 'ok');
  traffic.hardRefusal = {
    since,
    seenAt: Math.max(at, earlier?.seenAt ?? 0),
    at: Math.max(isBelieved ? at : 0, earlier?.at ?? 0),
    holds,
  };
  return isBelieved;
}

function failureEvidence(traffic: Traffic, sightings: ReportedCalls[], probePassedAt: number): Evidence | undefined {
  const failures = sightings.filter((sighting): sighting is ReportedCalls & Failure => isFailure(sighting));
  const failure =
    failures.findLast(({ cause }) => !isNoisy(cause)) ?? failures.toSorted((a, b) => a.count - b.count).at(-1);
  if (
    !failure ||
    !(isNoisy(failure.cause) ? isSustained(traffic, failure) : noteHardRefusal(traffic, failure, probePassedAt))
  )
    return undefined;
  const { spoke } = traffic;
  const isRepeat = spoke && spoke.cause !== 'ok' && (spoke.cause === failure.cause || isNoisy(failure.cause));
  const isNewMinute =
    spoke && familyOf(failure.cause) === 'minute' && startOfMinute(failure.at) > startOfMinute(spoke.at);
  if (isRepeat && !isNewMinute && failure.at - spoke.at < EVIDENCE_GAP_MS) return undefined;
  const { count: _calls, ...evidence } = failure;
  return { ...evidence, partial: countsSince(traffic, startOfMinute(failure.at), failure.at + 1).ok > 0 };
}

function passEvidence(traffic: Traffic, sightings: ReportedCalls[], inTrouble: boolean): Evidence | undefined {
  const pass = sightings.findLast(({ cause }) => cause === 'ok');
  if (!pass) return undefined;
  const { spoke, hardRefusal } = traffic;
  if (hardRefusal && pass.at <= hardRefusal.at + (hardRefusal.holds ? RECURRING_HOLD_MS : 0)) return undefined;
  if (spoke?.cause === 'ok' && pass.at - spoke.at < (inTrouble ? EVIDENCE_GAP_MS : QUIET_EVIDENCE_GAP_MS))
    return undefined;
  // Successes early in a minute prove nothing while the minute before ended in refusals.
  const { ok, refused } = countsSince(traffic, startOfMinute(pass.at) - MINUTE, pass.at + 1);
  const refusalsWereHard = hardRefusal !== null && pass.at - hardRefusal.seenAt < 2 * MINUTE;
  if (!refusalsWereHard && refused / (ok + refused) >= NOISY_SHARE.minute) return undefined;
  const { count: _calls, ...evidence } = pass;
  return evidence;
}

function isOverwhelming(traffic: Traffic, failure: Failure): boolean {
  const { ok, refused } = countsSince(traffic, startOfMinute(failure.at), failure.at + 1);
  return (!isNoisy(failure.cause) || isSustained(traffic, failure)) && refused >= MOST_REFUSALS_A_SUCCESS * (ok + 1);
}

/** A late report of a project's fault that a reset or a passing probe has since ended. */
function isOvertaken({ at, cause }: ReportedCalls, probePassedAt: number, now: number): boolean {
  if (cause === 'ok' || isNoisy(cause) || isAboutCaller(cause)) return false;
  return probePassedAt - at > DISORDER_MS || (familyOf(cause) === 'daily' && at < quotaDay(now).from);
}

/** Counts a batch of reports in, and draws from it the few pieces of evidence that it amounts to. */
export function absorb(
  before: Traffic,
  batch: { id: string; sightings: ReportedCalls[] },
  { inTrouble, probePassedAt }: { inTrouble: boolean; probePassedAt: number },
  now: number,
): { traffic: Traffic; evidence: Evidence[] } | undefined {
  const sightings = batch.sightings
    .filter((sighting) => !isOwnMistake(sighting) && !isOvertaken(sighting, probePassedAt, now))
    .toSorted((a, b) => a.at - b.at);
  if (sightings.length === 0 || before.batches.includes(batch.id)) return undefined;
  const traffic = structuredClone(before);
  const evidence: Evidence[] = [];
  for (const ofMinute of groupBy(sightings, ({ at }) => startOfMinute(at)).values()) {
    for (const sighting of ofMinute) count(traffic, sighting);
    const next =
      failureEvidence(traffic, ofMinute, probePassedAt) ??
      passEvidence(traffic, ofMinute, inTrouble || evidence.length > 0);
    if (!next || next.at < (traffic.spoke?.at ?? 0) - (isFailure(next) ? DISORDER_MS : 0)) continue;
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
