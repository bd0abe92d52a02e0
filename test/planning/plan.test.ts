import { expect, it } from 'vitest';
import { sum } from '../../functions/common/numbers.ts';
import { HOUR, MINUTE } from '../../functions/common/time.ts';
import { PARTIAL_SHARE, plansFor } from '../../functions/planning/plan.ts';
import { Fleet } from '../../functions/targets/fleet.ts';
import { seededRandom } from '../../infra/sandbox/random.ts';
import { at, configOf, manyProjects, Story } from '../support/story.ts';

const RUNS = 120;

it.each([
  ['overload', 'overloaded', 1, 1],
  ['partialOverload', 'overloaded', PARTIAL_SHARE.overload, 1],
  ['partialOverload', 'overloaded', PARTIAL_SHARE.overload, 3],
  ['perMinute', 'rpm', 1, 1],
  ['partialPerMinute', 'rpm', PARTIAL_SHARE.perMinute, 1],
  ['daily', 'rpd', 1, 1],
])(
  'the time that plan gives for %s (%s, share %d, %i projects) is within a fifth of what a simulation takes',
  { tags: 'slow' },
  async (name, cause, share, count) => {
    const projects = manyProjects(count);
    const random = seededRandom(9);
    const times = [];
    for (let seed = 1; seed <= RUNS; seed++) {
      const start = at('08:00') + seed * 24 * HOUR;
      const from = start + Math.floor((10 + 10 * random()) * MINUTE);
      const story = new Story({ projects, seed, start, faults: [{ cause, share, from, until: from + 5 * HOUR }] });
      while (story.alerts.length === 0 && story.clock.now() < from + 5 * HOUR) await story.wait(120);
      times.push(story.alerts[0].at - from);
    }
    const planned = plansFor(new Fleet(configOf(projects)))[0].noticeMs[name];
    expect(Math.abs(sum(times) / RUNS / planned - 1)).toBeLessThan(0.2);
  },
);
