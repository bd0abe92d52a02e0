import { MINUTE, secondOfMinute, startOfMinute } from '../common/time.ts';
import { addNotice, begin, changeCause, lastSpan, MOST_TRAILS, openIncident } from '../incidents/incident.ts';
import { join, releaseHealthy } from '../incidents/members.ts';
import type { Incident, Trail, Watch } from '../incidents/model.ts';
import { resetsAfter } from '../providers/developer-api/resets.ts';
import { familyOf, isAboutCaller, isNoisy } from './causes.ts';
import type { Failure } from './observation.ts';
import { inferFromRefusal, isBare } from './unnamed-429.ts';

/** Three refused minutes in four. */
const MINUTE_SCORE = 2.5;
/** Five failures in a row; at a 5% rate of lone 503s, that happens by chance once in millions of probes. */
const BURST_SCORE = 5;
/** The part of it that must be the target's own, so that lone 503s across a large fleet never add up. */
const OWN_BURST_SCORE = 3;
/** At each of these rates of lone failures, chance alone would raise alarms, and one more failure is needed. */
const NOISE_STEPS = { minute: [0.008, 0.025], burst: [0.04, 0.08] };
const RIVAL_COUNT = 3;
const RECENT_MS = 5 * MINUTE;
const SPARSE_MS = 30 * MINUTE;
export const FRESH_UNTIL_SECOND = 10;

function extendTrail(earlier: Trail | undefined, failure: Failure): Trail {
  const { at, cause, source } = failure;
  const streak = { since: at, refusals: 0, fresh: 0 };
  const trail: Trail = earlier ?? {
    cause,
    source,
    since: at,
    failedAt: 0,
    seenAt: at,
    failures: 0,
    score: 0,
    passes: 0,
    streak,
  };
  if (trail.streak.refusals === 0 || failure.partial) trail.streak = streak;
  if (familyOf(cause) !== 'minute' || startOfMinute(at) > startOfMinute(trail.failedAt)) {
    trail.failures += 1;
    trail.score += 1;
    trail.streak.refusals += 1;
    if (secondOfMinute(at) < FRESH_UNTIL_SECOND) trail.streak.fresh += 1;
  }
  if (source === 'app') trail.appFailedAt = at;
  // Once the monitor's own request has failed too, an application's success no longer speaks for it.
  else if (trail.source === 'app') trail.source = source;
  if (failure.partial) trail.passedAt = at;
  if (failure.asked) trail.asked = true;
  return Object.assign(trail, {
    failedAt: at,
    seenAt: at,
    passes: 0,
    maskedBy: undefined,
    lone: source === 'free' ? trail.lone : failure.lone,
  });
}

function isConfirmed(watch: Watch, trail: Trail, failure: Failure): boolean {
  if (!isNoisy(failure.cause)) return true;
  const isMinute = familyOf(failure.cause) === 'minute';
  const score =
    trail.score - NOISE_STEPS[isMinute ? 'minute' : 'burst'].filter((rate) => (failure.noise ?? 0) >= rate).length;
  if (isMinute) return score >= MINUTE_SCORE;
  const witnesses = Object.values(watch.trails).filter(
    (other) => other !== trail && other.asked && other.passes === 0 && failure.at - other.failedAt < RECENT_MS,
  );
  return score >= OWN_BURST_SCORE && score + witnesses.length >= BURST_SCORE;
}

function open(watch: Watch, trail: Trail, failure: Failure, now: number): void {
  // The noise that came before a stated fault is not part of it.
  if (!isNoisy(failure.cause)) Object.assign(trail, { since: failure.at, source: failure.source });
  for (const [id, other] of Object.entries(watch.trails)) {
    if (failure.at - other.failedAt >= RECENT_MS) delete watch.trails[id];
  }
  const incident = begin(watch, failure, (failure.at - trail.since) / trail.failures > SPARSE_MS, now);
  if (!isBare(incident)) return;
  // The opening carries the first inference, which needs no notice of its own.
  const { notices } = incident;
  inferFromRefusal(incident, trail, failure);
  incident.notices = notices;
}

function takesOver(watch: Watch, incident: Incident, trail: Trail, failure: Failure, wasPassing: boolean): boolean {
  const { cause } = failure;
  // A reply that names nothing is no news about a limit that another has named, unless it outlasts a short-term one.
  const tellsNothing = cause === 'unknown_429' && familyOf(incident.cause) === 'daily';
  if (cause === incident.fault.cause || tellsNothing) {
    trail.rival = undefined;
    return false;
  }
  if (isNoisy(cause)) {
    trail.rival = { cause, count: trail.rival?.cause === cause ? trail.rival.count + 1 : 1 };
    return trail.rival.count >= RIVAL_COUNT;
  }
  // Where a project's models fail in different ways, the message does not swing between them.
  const othersHoldIt = Object.values(watch.trails).some(
    (other) => other.cause === incident.fault.cause && other.passes === 0,
  );
  return trail.cause === incident.fault.cause || !othersHoldIt || wasPassing;
}

function sustain(watch: Watch, incident: Incident, trail: Trail, failure: Failure, wasPassing: boolean): void {
  watch.mix = { failures: watch.mix.failures + 1, passes: watch.mix.passes + (watch.run?.passes ?? 0) };
  watch.run = null;
  trail.outlasts = Object.values(watch.trails).some(({ passes }) => passes > 0);
  if (failure.source === 'free' && failure.cause === incident.cause) incident.freeSaw = true;
  releaseHealthy(watch, incident);
  // One lone 503 must not bring another team into it.
  if (!isNoisy(failure.cause) || trail.failures > 1 || failure.lone || failure.asked) join(lastSpan(incident), failure);
  if (takesOver(watch, incident, trail, failure, wasPassing)) {
    changeCause(incident, failure);
    Object.assign(trail, { rival: undefined, source: failure.source });
    return;
  }
  if (incident.resets && (failure.cause === 'unknown_429' || familyOf(failure.cause) === 'daily')) {
    const { resets, news } = resetsAfter(incident.resets, failure);
    incident.resets = resets;
    if (news) addNotice(incident, news);
  }
  if (isBare(incident) && failure.cause === 'unknown_429') inferFromRefusal(incident, trail, failure);
}

/** One caller's bad key does not displace a fault of the whole project that another caller still meets. */
function isOtherCallersKey(watch: Watch, { cause, fault }: Incident, failure: Failure): boolean {
  if (!isAboutCaller(failure.cause) || isAboutCaller(cause)) return false;
  if (fault.source !== 'app') return failure.source === 'app';
  return (
    failure.source !== 'app' &&
    Object.values(watch.trails).some(({ appFailedAt = 0 }) => failure.at - appFailedAt < SPARSE_MS)
  );
}

export function noteFailure(watch: Watch, failure: Failure, now: number): void {
  const incident = openIncident(watch);
  const earlier = watch.trails[failure.target];
  if (!earlier && Object.keys(watch.trails).length >= MOST_TRAILS) {
    if (incident) {
      incident.overflow = true;
      return;
    }
    const [stalest] = Object.entries(watch.trails).toSorted(
      ([, a], [, b]) => a.score - b.score || a.failedAt - b.failedAt,
    );
    if (stalest) delete watch.trails[stalest[0]];
  }
  if (incident && isOtherCallersKey(watch, incident, failure)) {
    // Follow-ups are timed from this, and would otherwise stay due.
    if (earlier && failure.source === 'probe') earlier.seenAt = failure.at;
    return;
  }
  const wasPassing = !earlier || earlier.passes > 0;
  const trail = extendTrail(earlier, failure);
  watch.trails[failure.target] = trail;
  if (incident) sustain(watch, incident, trail, failure, wasPassing);
  else if (isConfirmed(watch, trail, failure)) open(watch, trail, failure, now);
  trail.cause = failure.cause;
}

/** A failure of another scope is neither a pass nor a failure here. */
export function noteOtherFailure(watch: Watch, trail: Trail, failure: Failure): void {
  trail.seenAt = failure.at;
  const incident = openIncident(watch);
  if (isNoisy(failure.cause)) {
    // A suspected 503 is followed up every few seconds, which must not go on through a spell of 429s.
    if (incident || familyOf(trail.cause) !== 'burst') return;
    trail.score -= 0.5;
    if (trail.score <= 0) delete watch.trails[failure.target];
    return;
  }
  if (trail.maskedBy) return;
  trail.maskedBy = failure.cause;
  if (!incident) delete watch.trails[failure.target];
  else if (Object.values(watch.trails).every(({ maskedBy }) => maskedBy)) addNotice(incident, 'masked', failure.cause);
}
