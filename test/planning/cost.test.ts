import { expect, it } from 'vitest';
import { sum } from '../../functions/common/numbers.ts';
import { monthlyAwsCost, monthlyBilled } from '../../functions/planning/cost.ts';
import { countedMonth, countedReads } from '../support/meter.ts';
import { configOf, FLASH, FREE, manyProjects, PAID } from '../support/story.ts';

it.each([PAID, FREE])(
  'the cost model is within 15% of what the jobs are counted to do, at %j',
  { tags: 'slow' },
  async (limits) => {
    const projects = manyProjects(5, { [FLASH]: limits });
    const counted = await countedMonth(projects);
    const modelled = monthlyBilled(configOf(projects).targets);
    const off = Object.keys(modelled).filter((key) => Math.abs(modelled[key] / counted[key] - 1) > 0.15);
    expect(off.map((key) => [key, modelled[key], counted[key]])).toEqual([]);
  },
);

it('20 targets at 10,000 requests a day cost under $3 a month', () => {
  expect(sum(Object.values(monthlyAwsCost(monthlyBilled(configOf(manyProjects(20)).targets))))).toBeLessThan(3);
});

it('the cost of reading usage is within 15% of what is counted, at Google and on AWS', { tags: 'slow' }, async () => {
  const { counted, planned } = await countedReads([2, 1]);
  expect([planned.aws / counted.aws, planned.google / counted.google]).toEqual([
    expect.closeTo(1, 0.52),
    expect.closeTo(1, 0.52),
  ]);
});
