import { MINUTE, startOfMinute } from '../common/time.ts';
import { providerOf } from '../providers/provider.ts';
import { familyOf, isNoisy } from './causes.ts';
import { diagnose, resetBetween } from './diagnosis.ts';
import { clear, type FailureHistory, isFailing, lastTrialAt, passRate, REMEMBERED_MS } from './history.ts';
import type { Observation, Refusal } from './observation.ts';
import { isNewTrial, speaksFor } from './proof.ts';
import { countsMinutes, passesToClear, type Weights, weigh } from './sequential-test.ts';
import { inferFromPass, inferFromRefusal } from './unnamed-429.ts';

// What one failed or passing trial does to a history. These functions change the history that they are given.

const TRIALS_KEPT = 60;
const REFUSALS_TO_CHANGE_CAUSE = 3;
/** With no budget for a run of passes, this much time without a failure stands in for each of them. */
const QUIET_FOR_EACH_PASS_MS = 10 * MINUTE;

function addTrial(history: FailureHistory, at: number, failedShare: number): void {
  history.trials = [
    ...history.trials.slice(1 - TRIALS_KEPT),
    [Math.floor(at / MINUTE), Number(failedShare.toFixed(2))],
  ];
  history.untested = 0;
}

/** Whether the refusal takes the place of the one that the diagnosis rests on. */
function changesCause(history: FailureHistory, { cause }: Refusal): boolean {
  const { diagnosis, candidateCause } = history;
  const isSame = cause === diagnosis.reply.cause || familyOf(cause) !== familyOf(diagnosis.reply.cause);
  const count = candidateCause?.cause === cause ? candidateCause.count + 1 : 1;
  history.candidateCause = isSame ? null : { cause, count };
  return !isSame && (!isFailing(history) || !isNoisy(cause) || count >= REFUSALS_TO_CHANGE_CAUSE);
}

export function countFailure(
  history: FailureHistory,
  observation: Observation,
  refusal: Refusal,
  weights: Weights,
): void {
  const { until, passed, failed } = observation;
  const isFirst = history.score === 0 && !isFailing(history);
  if (changesCause(history, refusal) || isFirst) {
    history.diagnosis = diagnose(refusal);
    history.seenByMetadataCheck = false;
    if (isFirst || isFailing(history)) history.failures = { count: 0, from: until, until: 0, lostMs: 0 };
    if (history.confirmed && isFailing(history)) history.confirmed.from = until;
  }
  const { diagnosis, failures } = history;
  history.seenByMetadataCheck ||= refusal.source === 'metadataCheck';
  if (diagnosis.resets) diagnosis.resets = providerOf(refusal).resetsAfter(diagnosis.resets, refusal);
  const isByMinute = countsMinutes(refusal.cause);
  const isNew = (isByMinute ? startOfMinute(until) : until) > failures.until;
  const share = failed / (passed + failed);
  if (failures.count > 0)
    failures.lostMs += Math.round(Math.max(0, until - lastTrialAt(history)) * (isByMinute ? 1 : share));
  failures.until = Math.max(failures.until, until);
  history.passes = { count: 0, from: 0, until: 0 };
  if (!isNew) return;
  failures.count++;
  history.score = Math.min(weights.threshold, history.score + weigh(observation, weights));
  addTrial(history, until, Math.max(0.01, share));
  if (diagnosis.reply.cause !== 'unknown_429' || refusal.cause !== 'unknown_429') return;
  if (passed > 0) inferFromPass(history, until);
  inferFromRefusal(history, refusal);
}

function isOver(history: FailureHistory, noFollowUpBudget: boolean): boolean {
  const { diagnosis, failures, passes } = history;
  if (resetBetween(diagnosis, failures.until, passes.until) !== undefined) return true;
  const needed = passesToClear(familyOf(diagnosis.cause), passRate(history));
  return (
    passes.count >= needed || (noFollowUpBudget && passes.until - failures.until >= needed * QUIET_FOR_EACH_PASS_MS)
  );
}

export function countPass(
  history: FailureHistory,
  observation: Observation,
  weights: Weights,
  { noFollowUpBudget, now }: { noFollowUpBudget: boolean; now: number },
): void {
  const { from, until } = observation;
  const { diagnosis, failures, passes } = history;
  // A success that was sent before the last failure cannot show that the fault has ended.
  if (!speaksFor(history, observation) || (isFailing(history) && until <= failures.until)) return;
  if (diagnosis.reply.cause === 'unknown_429') inferFromPass(history, until);
  history.untested = 0;
  if (!isNewTrial(history, observation)) return;
  const isStale = until - failures.until > REMEMBERED_MS;
  const weight = countsMinutes(diagnosis.cause) ? -weights.pass : weigh(observation, weights);
  history.score = isStale ? 0 : Math.max(0, history.score + weight);
  history.passes = { count: passes.count + 1, from: passes.from || Math.max(from, failures.until), until };
  history.candidateCause = null;
  addTrial(history, until, 0);
  if (isFailing(history) && isOver(history, noFollowUpBudget)) clear(history, history.passes.from, now);
}
