import { HOUR, MINUTE } from '../common/time.ts';
import { providerOf } from '../providers/provider.ts';
import type { Target } from '../targets/fleet.ts';
import { type Background, backgroundRate, countTrial, emptyBackground } from './background.ts';
import { type Cause, familyOf, isAboutCaller, isNoisy, isSeenByMetadataCheck } from './causes.ts';
import { type FailureHistory, isFailing, isSameFamily, newHistory, REMEMBERED_MS, testedBy } from './history.ts';
import { type Observation, type Refusal, SOURCES, type Source, scopeFor, shareCredential } from './observation.ts';
import { type Weights, weigh, weightsFor } from './sequential-test.ts';
import { countFailure, countPass } from './trials.ts';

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
  // A 429 that names nothing is no news about a daily limit that another has named.
  const isDailyAgain = refusal.cause === 'unknown_429' && familyOf(reply.cause) === 'daily' && isFailing(history);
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

/** The detector after one more observation of its target. */
export function applyObservation(before: Detector, observation: Observation, circumstances: Circumstances): Detector {
  const { source, until } = observation;
  const { target, fleetSize, now } = circumstances;
  const watermark = before.watermarks[source] ?? 0;
  if (until <= watermark - SOURCES[source].disorderMs) return before;
  if (observation.refusal && isOutdated(before, observation.refusal, circumstances)) return before;
  const histories: FailureHistory[] = before.histories.map((history) => JSON.parse(JSON.stringify(history)));
  const background = { ...before.background, failures: { ...before.background.failures } };
  const detector = {
    histories,
    background,
    watermarks: { ...before.watermarks, [source]: Math.max(watermark, until) },
  };
  forget(detector, now);
  if (source === 'probe' && !detector.histories.some(isFailing)) countTrial(background);

  const weightsOf = (cause: Cause): Weights =>
    weightsFor(familyOf(cause), fleetSize, backgroundRate(background, familyOf(cause)));
  // A window with too few refusals for its successes is a pass.
  const refusal =
    observation.refusal && weigh(observation, weightsOf(observation.refusal.cause)) > 0 ? observation.refusal : null;
  const own =
    refusal && (detector.histories.find((history) => belongsTo(history, refusal, target)) ?? newHistory(refusal));
  for (const history of detector.histories.filter((other) => other !== own)) {
    if (history.trials.length === 0) continue;
    const { cause } = history.diagnosis;
    const failed =
      observation.refusal && familyOf(observation.refusal.cause) === familyOf(cause) ? observation.failed : 0;
    if (refusal && failed > 0) continue;
    if (observation.passed > 0) countPass(history, { ...observation, failed }, weightsOf(cause), circumstances);
    else if (source === testedBy(history)) history.untested++;
  }
  if (refusal && own) {
    const weights = weightsOf(refusal.cause);
    countFailure(own, observation, refusal, weights);
    const isConfirmed = !isFailing(own) && own.score >= thresholdFor(refusal, weights, circumstances);
    if (isConfirmed) own.confirmed = { at: now, from: own.failures.from, end: null };
    const others = detector.histories.filter(
      (other) => other !== own && !(isConfirmed && replaces(own, other, target)),
    );
    detector.histories = [...others, own];
  }
  forget(detector, now);
  return detector;
}
