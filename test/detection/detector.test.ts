import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MINUTE, SECOND } from '../../functions/common/time.ts';
import { emptyDetector } from '../../functions/detection/detector.ts';
import { isFailing } from '../../functions/detection/history.ts';
import { observationOf } from '../../functions/detection/observation.ts';
import { patternOf } from '../../functions/detection/pattern.ts';
import { seededRandom } from '../../infra/sandbox/random.ts';
import { afterTrials, observe, START, sample } from '../support/trials.ts';

function stateOf({ histories: [history] }) {
  if (!history) return 'healthy';
  return isFailing(history) ? 'failing' : history.score > 0 ? 'suspected' : 'cleared';
}

it.each([
  ['rpd', 'x', 'failing'],
  ['rpd', 'x.', 'cleared'],
  ['spend_window', 'x..', 'failing'],
  ['spend_window', 'x...', 'cleared'],
  ['model_not_found', 'x', 'suspected'],
  ['model_not_found', 'x.x.x.', 'healthy'],
  ['permission', 'xx', 'failing'],
  ['billing', 'xx.', 'cleared'],
  ['billing', 'xx.xx.', 'failing'],
  ['rpm', 'xx', 'suspected'],
  ['rpm', 'xxx', 'failing'],
  ['rpm', 'x..x..x', 'failing'],
  ['rpm', `x${'.'.repeat(13)}`, 'healthy'],
  ['rpm', 'xxx..', 'failing'],
  ['rpm', 'xxx...', 'cleared'],
  ['rpm', `${'x..'.repeat(10)}${'.'.repeat(10)}`, 'failing'],
  ['rpm', `${'x..'.repeat(10)}${'.'.repeat(15)}`, 'cleared'],
  ['overloaded', 'xxxx', 'suspected'],
  ['overloaded', 'xxxxx', 'failing'],
  ['overloaded', 'x.......', 'healthy'],
  ['overloaded', 'x..'.repeat(6), 'failing'],
  ['overloaded', 'x.........'.repeat(20), 'healthy'],
  ['overloaded', 'xxxxx....', 'failing'],
  ['overloaded', 'xxxxx.....', 'cleared'],
])('%s after %s is %s', (cause, trials, state) => {
  expect(stateOf(afterTrials(trials, cause))).toBe(state);
});

it.each([
  ['permission', 'x', { noFollowUpBudget: true }, 'failing'],
  ['overloaded', 'x', { noFollowUpBudget: true }, 'suspected'],
  ['overloaded', 'x', { incidentIsOpen: true }, 'suspected'],
  ['overloaded', 'x.x', { incidentIsOpen: true }, 'failing'],
  ['rpm', 'xxx', { fleetSize: 5000 }, 'suspected'],
  ['rpm', 'xxxx', { fleetSize: 5000 }, 'failing'],
  ['rpm', `xxx${' '.repeat(30)}.`, { noFollowUpBudget: true }, 'cleared'],
])('%s after %s, with %j, is %s', (cause, trials, circumstances, state) => {
  expect(stateOf(afterTrials(trials, cause, circumstances))).toBe(state);
});

it('a target whose minutes are often full needs more of them', () => {
  const detector = afterTrials(`x${'.'.repeat(24)}`.repeat(12), 'rpm');
  const from = START + 400 * MINUTE;
  expect(['xxx', 'xxxxxxx'].map((trials) => stateOf(afterTrials(trials, 'rpm', { detector, from })))).toEqual([
    'suspected',
    'failing',
  ]);
});

describe('a window of reported calls', () => {
  const window = (cause, minute, failed, passed) => {
    const until = START + minute * MINUTE;
    return {
      source: 'application',
      from: until - 50 * SECOND,
      until,
      failed,
      passed,
      refusal: failed ? sample(cause, until, 'application') : null,
    };
  };
  const after = (windows, detector = emptyDetector(), now) =>
    windows.reduce((state, one) => observe(state, one, now && { now }), detector);

  it.each([
    ['rpm', 3, 100, 900, 'failing'],
    ['rpm', 30, 50, 950, 'healthy'],
    ['overloaded', 1, 10_000, 0, 'suspected'],
    ['overloaded', 5, 200, 800, 'failing'],
    ['overloaded', 30, 100, 900, 'healthy'],
  ])('of %s, %i times with %i refused and %i served, is %s', (cause, times, failed, passed, state) => {
    expect(stateOf(after(Array.from({ length: times }, (_, minute) => window(cause, minute, failed, passed))))).toBe(
      state,
    );
  });

  it('counts although it comes minutes after newer probes', () => {
    const late = [0, 1, 2].map((minute) => window('tpm', minute, 50, 50));
    expect(stateOf(after(late, afterTrials('.......', 'ok'), START + 7 * MINUTE))).toBe('failing');
  });

  it('does not reopen a fault that has ended since', () => {
    const late = [0, 1, 2].map((minute) => window('rpm', minute, 50, 50));
    expect(after(late, afterTrials('xxx...', 'rpm'), START + 7 * MINUTE).histories.filter(isFailing)).toEqual([]);
  });
});

it('an observation that is repeated changes nothing, and refusals in one minute are one trial', () => {
  const first = observationOf(sample('rpm', START));
  const once = observe(emptyDetector(), first);
  expect(observe(once, first)).toBe(once);
  const thrice = [1, 2].reduce(
    (state, second) => observe(state, observationOf(sample('rpm', START + second * SECOND))),
    once,
  );
  expect(stateOf(thrice)).toBe('suspected');
});

describe('the pattern of a fault', () => {
  const trialsOf = (length, fails) =>
    Array.from({ length }, (_, minute) => [29_000_000 + minute, Number(fails(minute))]);

  it.each([
    [2, 1],
    [3, 2],
    [5, 2],
    [15, 5],
  ])('has a period of %i minutes, with %i of them refused', (period, on) => {
    const pattern = patternOf([trialsOf(60, (minute) => minute % period < on)]);
    expect([pattern.periodMinutes, Math.abs(pattern.share - on / period) < 0.1]).toEqual([period, true]);
  });

  it('is none where everything failed', () => {
    expect(patternOf([trialsOf(20, (minute) => minute < 15)])).toBeNull();
  });

  it('has no period where failures come by chance', () => {
    const property = fc.property(
      fc.nat(),
      fc.integer({ min: 6, max: 60 }),
      fc.constantFrom(0.3, 0.5, 0.8),
      (seed, length, share) => {
        const random = seededRandom(seed);
        expect(
          patternOf([trialsOf(length, (minute) => minute === 0 || random() < share)])?.periodMinutes ?? null,
        ).toBeNull();
      },
    );
    fc.assert(property, { seed: 3, numRuns: 500 });
  });
});
