import { HOUR, MINUTE } from '../common/time.ts';
import { providerOf } from '../providers/provider.ts';
import type { Target } from '../targets/fleet.ts';
import { type Background, backgroundRate, countTrial, emptyBackground } from './background.ts';
import { type Cause, familyOf, isAboutCaller, isNoisy, isSeenByMetadataCheck } from './causes.ts';
import { type FailureHistory, isFailing, isSameFamily, newHistory, REMEMBERED_MS, testedBy } from './history.ts';
import { type Observation, type Refusal, SOURCES, type Source, scopeFor, shareCredential } from './observation.ts';
import { type Weights, weigh, weightsFor } from './sequential-test.ts';
import { countFailure, countPass } from './trials.ts';
import { inferFromUsage } from './unnamed-429.ts';

/** All that detection knows of one target. */
export interface Detector {
  histories: FailureHistory[];
  background: Background;
  /** For each source, the end of the latest window that it has reported. One source's lateness holds up no other. */
  watermarks: Partial<Record<Source, number>>;
}

export interface Circumstances {
  target: Target;
  fleetSize: number;
  /** No request can be sent to follow this observation up. */
  noFollowUpBudget: boolean;
  /** The scope of the observation's refusal has an open incident already. */
  incidentIsOpen: boolean;
  /** When a probe last passed, if the latest did. */
  probePassedAt: number;
  now: number;
}

/** Two failures with at most one pass between them bring a target into an incident that is open. */
const FAILURES_TO_JOIN = 1.8;

/** An ended fault waits this long for a review, in case those have stopped running. */
const ENDED_KEPT_MS = 2 * HOUR;

export function emptyDetector(): Detector {
  return { histories: [], background: emptyBackground(), watermarks: {} };
}

function belongsTo(history: FailureHistory, refusal: Refusal, target: Target): boolean {
  const { reply } = history.diagnosis;
  // A 429 that names nothing is no news about a daily limit that another has named, and nor is the cooldown that it causes.
  const isEcho = refusal.cause === 'unknown_429' || refusal.reason === 'gateway_cooldown';
  const isDailyAgain = isEcho && familyOf(reply.cause) === 'daily' && isFailing(history);
  const isSameKind =
    familyOf(reply.cause) === familyOf(refusal.cause) && scopeFor(target, reply) === scopeFor(target, refusal);
  return shareCredential(reply, refusal) && (isSameKind || isDailyAgain);
}

/** A late report of a fault that has since been seen to end, or that a reset has ended. */
function isOutdated(
  { histories }: Detector,
  { cause, at }: Refusal,
  { target, probePassedAt, now }: Circumstances,
): boolean {
  if (isAboutCaller(cause)) return false;
  const hasEnded = ({ diagnosis, confirmed }: FailureHistory): boolean =>
    familyOf(diagnosis.cause) === familyOf(cause) && at < (confirmed?.end?.until ?? 0);
  const hasReset = familyOf(cause) === 'daily' && providerOf(target).quotaDay(at).until <= now;
  return histories.some(hasEnded) || hasReset || (!isNoisy(cause) && at + MINUTE < probePassedAt);
}

function thresholdFor({ cause, source }: Refusal, weights: Weights, circumstances: Circumstances): number {
  const { noFollowUpBudget, incidentIsOpen } = circumstances;
  // With no second request to be had, one refusal must do, unless it is of a kind that healthy days have too.
  if (isNoisy(cause) ? noFollowUpBudget && incidentIsOpen : noFollowUpBudget || source === 'application') return 0;
  return Math.min(weights.threshold, incidentIsOpen ? FAILURES_TO_JOIN * weights.failure : Number.POSITIVE_INFINITY);
}

/** A newly confirmed fault takes the place of the scope's earlier one, unless it could end without that being tested. */
function replaces(later: FailureHistory, earlier: FailureHistory, target: Target): boolean {
  const [reply, other] = [later.diagnosis.reply, earlier.diagnosis.reply];
  if (isSameFamily(later, earlier) || isSeenByMetadataCheck(reply.cause) || isAboutCaller(other.cause)) return false;
  return (
    scopeFor(target, reply) === scopeFor(target, other) && (shareCredential(reply, other) || !isNoisy(reply.cause))
  );
}

/** Drops the histories with nothing left to show. The failures of a dismissed suspicion were background. */
function forget(detector: Detector, now: number): void {
  detector.histories = detector.histories.filter((history) => {
    const { score, confirmed, diagnosis, failures } = history;
    if (score > 0 || isFailing(history)) return true;
    const family = familyOf(diagnosis.cause);
    if (!confirmed && isNoisy(diagnosis.cause) && diagnosis.reply.source === 'probe')
      detector.background.failures[family] = (detector.background.failures[family] ?? 0) + failures.count;
    const sinceEndMs = now - (confirmed?.end?.at ?? 0);
    if (sinceEndMs >= REMEMBERED_MS)
      Object.assign(history, { trials: [], streak: { ...history.streak, followsPass: false } });
    return sinceEndMs < ENDED_KEPT_MS;
  });
}

function weightsOf({ background }: Detector, cause: Cause, { fleetSize }: Circumstances): Weights {
  return weightsFor(familyOf(cause), fleetSize, backgroundRate(background, familyOf(cause)));
}

/** Counts a failed trial in the refusal's own history, and confirms the fault once the score reaches the threshold. */
function fail(detector: Detector, observation: Observation, refusal: Refusal, circumstances: Circumstances): void {
  const { target, now } = circumstances;
  const own = detector.histories.find((history) => belongsTo(history, refusal, target)) ?? newHistory(refusal);
  const weights = weightsOf(detector, refusal.cause, circumstances);
  countFailure(own, observation, refusal, weights);
  const isConfirmed =
    !isFailing(own) && (observation.isConclusive || own.score >= thresholdFor(refusal, weights, circumstances));
  if (isConfirmed) own.confirmed = { at: now, from: own.failures.from, end: null };
  const others = detector.histories.filter((other) => other !== own && !(isConfirmed && replaces(own, other, target)));
  for (const other of others.filter((history) => !isSameFamily(history, own))) {
    if (observation.passed > 0) pass(detector, other, observation, circumstances);
    else if (observation.source === testedBy(other)) other.untested++;
  }
  detector.histories = [...others, own];
}

function pass(
  detector: Detector,
  history: FailureHistory,
  observation: Observation,
  circumstances: Circumstances,
): void {
  const { cause, reply } = history.diagnosis;
  if (reply.cause === 'unknown_429') inferFromUsage(history, observation);
  const isOwnFamily = observation.refusal && familyOf(observation.refusal.cause) === familyOf(cause);
  const counts = { ...observation, failed: isOwnFamily ? observation.failed : 0 };
  if (history.trials.length > 0) countPass(history, counts, weightsOf(detector, cause, circumstances), circumstances);
}

/** The detector after one more observation of its target. */
export function applyObservation(before: Detector, observation: Observation, circumstances: Circumstances): Detector {
  const { source, until, refusal } = observation;
  const watermark = before.watermarks[source] ?? 0;
  if (until <= watermark - SOURCES[source].disorderMs || (refusal && isOutdated(before, refusal, circumstances)))
    return before;
  // Every probe comes this way, and `structuredClone` is several times slower.
  const detector: Detector = JSON.parse(JSON.stringify(before));
  detector.watermarks[source] = Math.max(watermark, until);
  forget(detector, circumstances.now);
  if (source === 'probe' && !detector.histories.some(isFailing)) countTrial(detector.background);
  // A window with too few refusals for its successes is a pass.
  if (refusal && weigh(observation, weightsOf(detector, refusal.cause, circumstances)) > 0)
    fail(detector, observation, refusal, circumstances);
  else for (const history of detector.histories) pass(detector, history, observation, circumstances);
  forget(detector, circumstances.now);
  return detector;
}
