import { sum } from '../../functions/common/numbers.ts';
import { monthlyAwsCost, monthlyBilled } from '../../functions/planning/cost.ts';
import { countedMonth, countedReads } from '../support/meter.ts';
import { configOf, FLASH, LITE, manyProjects, PAID } from '../support/story.ts';
import { goal, show } from './show.ts';

const SYNTHETICS_DOLLARS = 0.0012 * 43_200;

export async function cost() {
  const projects = manyProjects(10, { [FLASH]: PAID, [LITE]: PAID });
  const counted = monthlyAwsCost(await countedMonth(projects));
  const planned = monthlyAwsCost(monthlyBilled(configOf(projects).targets));
  const row = (name, items) => [
    name,
    ...[...Object.values(items), sum(Object.values(items))].map((dollars) => dollars.toFixed(2)),
  ];
  show('Dollars a month for 20 targets at 10,000 RPD', [
    ['', ...Object.keys(counted), 'Total'],
    row('Counted', counted),
    row('As "plan" says', planned),
  ]);
  const reads = await countedReads([3, 3, 3, 3, 3, 3, 2]);
  show('Dollars a month more, to read the usage of 7 projects and 20 targets', [
    ['', 'AWS', 'Google', 'Total'],
    row('Counted', reads.counted),
    row('As "plan" says', reads.planned),
  ]);
  show('', [
    goal('Dollars a month to read usage', sum(Object.values(reads.counted)), 1),
    goal('Dollars a month', sum(Object.values(counted)), 3),
    ['One Synthetics canary each minute', SYNTHETICS_DOLLARS.toFixed(2), '', ''],
  ]);
}
