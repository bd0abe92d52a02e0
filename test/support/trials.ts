import { MINUTE } from '../../functions/common/time.ts';
import { applyObservation, emptyDetector } from '../../functions/detection/detector.ts';
import { observationOf } from '../../functions/detection/observation.ts';
import { plainVerdict } from '../../functions/providers/replies/classify.ts';
import { at, configOf, shop } from './story.ts';

export const [TARGET] = configOf(shop()).targets;
export const START = at('10:00:52');

export function sample(cause, time, source = 'probe', target = TARGET) {
  return { ...plainVerdict(cause), target: target.id, at: time, source, status: null };
}

export function observe(detector, observation, circumstances = {}) {
  const usual = { target: TARGET, fleetSize: 1, noFollowUpBudget: false, incidentIsOpen: false, probePassedAt: 0 };
  return applyObservation(detector, observation, { ...usual, now: observation.until, ...circumstances });
}

/** The detector after a probe in each minute: `x` is refused for `cause`, `.` passes, and a space is no probe. */
export function afterTrials(trials, cause, { from = START, detector = emptyDetector(), ...circumstances } = {}) {
  return [...trials].reduce((state, trial, index) => {
    const probe = sample(trial === 'x' ? cause : 'ok', from + index * MINUTE, 'probe', circumstances.target);
    return trial === ' ' ? state : observe(state, observationOf(probe), circumstances);
  }, detector);
}
