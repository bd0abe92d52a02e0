import { expect, it } from 'vitest';
import { MINUTE } from '../../functions/common/time.ts';
import { emptyDetector } from '../../functions/detection/detector.ts';
import { scopeFor } from '../../functions/detection/observation.ts';
import { emptyScopeState } from '../../functions/incidents/incident.ts';
import { membersOf } from '../../functions/incidents/members.ts';
import { step } from '../../functions/incidents/state-machine.ts';
import { emptyTargetState } from '../../functions/targets/state.ts';
import { afterTrials, START, sample, TARGET } from '../support/trials.ts';

const passes = (count) => '.'.repeat(count);

/** Steps the machine after each minute's probe, and gives its transitions as "minute state". */
function play(cause, trials) {
  let [scope, detector] = [emptyScopeState(scopeFor(TARGET, sample(cause, 0))), emptyDetector()];
  const transitions = [...trials].flatMap((trial, minute) => {
    const now = START + minute * MINUTE;
    detector = afterTrials(trial, cause, { detector, from: now });
    const moved = step(
      scope,
      membersOf(scope.scope, [{ target: TARGET, state: { ...emptyTargetState(START), detector } }]),
      now,
    );
    scope = moved.after.state === 'resolved' ? { ...moved.after, incident: null } : moved.after;
    return moved.transitions.map((transition) => ({ ...transition, minute }));
  });
  return { transitions, path: transitions.map(({ minute, to }) => `${minute} ${to}`).join(', ') };
}

it.each([
  ['a lone 503', 'overloaded', `x${passes(20)}`, ''],
  ['two 503s', 'overloaded', `xx${passes(20)}`, '1 suspected, 15 resolved'],
  ['a 503 spell', 'overloaded', `xxxxxxxx${passes(40)}`, '1 suspected, 4 firing, 12 ramping, 42 resolved'],
  ['a daily limit', 'rpd', `xxxxxx${passes(40)}`, '0 firing, 6 ramping, 36 resolved'],
  ['a brief fault, which is remembered for longer', 'billing', `xx${passes(200)}`, '1 firing, 2 ramping, 182 resolved'],
  [
    'a young per-minute limit',
    'rpm',
    `xxxxxx${passes(50)}`,
    '1 suspected, 2 firing, 8 holding, 20 ramping, 50 resolved',
  ],
  ['an old per-minute limit', 'rpm', `${'x'.repeat(25)}${passes(5)}`, '1 suspected, 2 firing, 27 ramping'],
  [
    'a fault that keeps returning',
    'billing',
    `xx${passes(40)}xx${passes(60)}xx${passes(40)}xx${passes(130)}`,
    '1 firing, 2 ramping, 43 firing, 44 holding, 74 ramping, 105 firing, 106 holding, 147 firing, 148 holding, 268 ramping',
  ],
  [
    'a fault that returns too late for its thread',
    'rpd',
    `xxxxxx${passes(31)}x`,
    '0 firing, 6 ramping, 36 resolved, 37 firing',
  ],
])('%s', (_, cause, trials, path) => {
  expect(play(cause, trials).path).toBe(path);
});

it('gives the reason for each transition', () => {
  expect(play('overloaded', `x.xxxxx${passes(40)}`).transitions.map(({ reason, cause }) => [reason, cause])).toEqual([
    [`${TARGET.id} failed 2 of its last 3 trials`, 'overloaded'],
    [`confirmed: ${TARGET.id} failed 5 of its last 6 trials`, 'overloaded'],
    ['every target has passed enough trials', undefined],
    ['there was no relapse', undefined],
  ]);
});
