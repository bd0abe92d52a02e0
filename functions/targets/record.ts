import { unique } from '../common/lists.ts';
import { DAY } from '../common/time.ts';
import { applyObservation, type Circumstances } from '../detection/detector.ts';
import { isFailing } from '../detection/history.ts';
import type { Observation, Refusal } from '../detection/observation.ts';
import { changedScopes } from '../incidents/members.ts';
import { providerOf } from '../providers/provider.ts';
import { noteStatedLimit } from './limits.ts';
import type { TargetState, WatchedTarget } from './state.ts';

/** A quota that was there this recently has been spent, not taken away. */
const RECENT_SUCCESS_MS = 2 * DAY;

/** A daily limit of zero right after successes is a spent quota. */
export function inContext({ lastOkAt }: TargetState, refusal: Refusal): Refusal {
  const passedLately = lastOkAt !== null && refusal.at - lastOkAt < RECENT_SUCCESS_MS;
  return refusal.cause === 'no_quota' && refusal.dailyZero && passedLately
    ? { ...refusal, cause: 'rpd', limit: null }
    : refusal;
}

/** The target's state after an observation from any source, with the scopes to review if that changed anything. */
export function withObservation(
  { target, state }: WatchedTarget,
  observation: Observation,
  circumstances: Omit<Circumstances, 'target' | 'probePassedAt'>,
): TargetState {
  const { until: at, refusal, passed, failed, source } = observation;
  const probePassedAt = state.probed?.cause === 'ok' ? state.probed.at : 0;
  const detector = applyObservation(state.detector, observation, { ...circumstances, target, probePassedAt });
  if (detector === state.detector) return state;
  const toReview = unique([...state.toReview, ...changedScopes(target, state.detector.histories, detector.histories)]);
  // A metadata check shows nothing about quota, and Google's figures do not show that a request passed.
  if (source === 'metadataCheck' || source === 'cloudMonitoring') return { ...state, detector, toReview };
  const cause = refusal && failed >= passed ? refusal.cause : 'ok';
  const day = providerOf(target).quotaDay(at).from;
  const isRefilled =
    passed > 0 &&
    state.detector.histories.some(
      (history) => isFailing(history) && history.diagnosis.cause === 'rpd' && history.failures.from < day,
    );
  return {
    ...state,
    detector,
    toReview,
    refilledDay: isRefilled || state.refilledDay === day ? day : undefined,
    last: state.last && state.last.at > at ? state.last : { at, cause },
    lastOkAt: passed > 0 ? Math.max(at, state.lastOkAt ?? 0) : state.lastOkAt,
    stated: refusal ? noteStatedLimit(state.stated, target.listed, refusal) : state.stated,
  };
}
