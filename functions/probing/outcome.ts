import { familyOf } from '../detection/causes.ts';
import type { Circumstances } from '../detection/detector.ts';
import { type FailureHistory, isFailing } from '../detection/history.ts';
import { isFromMonitor, observationOf, type Sample } from '../detection/observation.ts';
import { countProbe, longestWatchedGapMs } from '../report/tally.ts';
import { withObservation } from '../targets/record.ts';
import type { TargetState, WatchedTarget } from '../targets/state.ts';
import { affords } from './budget.ts';
import { afterMetadataCheck, afterProbe } from './metadata-check.ts';

// What the outcome of one of the monitor's own requests does to its target's state.

type Known = Pick<Circumstances, 'fleetSize' | 'incidentIsOpen' | 'now'>;

/** That quota is gone already, so the refusal cost nothing. */
export function isRefunded({ cause, basis }: Sample): boolean {
  return cause !== 'ok' && familyOf(cause) === 'daily' && basis === 'stated';
}

/** How a probe changes the count of refusals that made no incident: confirming a fault takes its earlier ones back. */
function strayRefusals(before: TargetState, after: TargetState, { cause, at }: Sample): number {
  const isOwn = ({ failures, diagnosis }: FailureHistory): boolean =>
    failures.until === at && isFromMonitor(diagnosis.reply);
  const history = after.detector.histories.find(isOwn);
  if (cause === 'ok' || !history) return 0;
  if (!isFailing(history)) return 1;
  const wasFailing = before.detector.histories.some(({ confirmed }) => confirmed?.at === history.confirmed?.at);
  return wasFailing ? 0 : 1 - history.failures.count;
}

export function withProbe(
  watched: WatchedTarget,
  sample: Sample,
  known: Known & { latencyMs: number; zone: string },
): TargetState {
  const { target, state: before } = watched;
  const { at, cause } = sample;
  const noFollowUpBudget = !affords(target, before.ledger, 'confirm', at);
  const state = withObservation(watched, observationOf(sample), { ...known, noFollowUpBudget });
  const from = before.probed?.at ?? Number.NEGATIVE_INFINITY;
  const probe = {
    at,
    cause,
    charged: !isRefunded(sample),
    latencyMs: known.latencyMs,
    strayRefusals: strayRefusals(before, state, sample),
    watched: at - from <= longestWatchedGapMs(target) ? { from, until: at } : null,
  };
  const { tally, finished } = countProbe(state.tally, probe, known.zone);
  const metadataChecks = afterProbe(state.metadataChecks, cause);
  return {
    ...state,
    sendingUntil: 0,
    probed: { at, cause },
    metadataChecks,
    tally,
    finished: finished ?? state.finished,
  };
}

export function withMetadataCheck(
  watched: WatchedTarget,
  sample: Sample,
  known: Known & { inGooglesWords: boolean },
): TargetState {
  const { checks, counts } = afterMetadataCheck(watched.state.metadataChecks, { ...sample, ...known });
  const state = counts
    ? withObservation(watched, observationOf(sample), { ...known, noFollowUpBudget: false })
    : watched.state;
  return { ...state, sendingUntil: 0, metadataChecks: checks };
}

/** With no key nothing can be sent. That counts as a refusal, which ends when a request passes. */
export function withMissingKey(watched: WatchedTarget, sample: Sample, known: Known): TargetState {
  const state = withObservation(watched, observationOf(sample), { ...known, noFollowUpBudget: true });
  return { ...state, metadataChecks: { at: sample.at, trusted: state.metadataChecks.trusted, keyless: true } };
}
