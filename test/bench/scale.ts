import { cpSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { quantile, sum } from '../../functions/common/numbers.ts';
import { DAY, HOUR, WEEK } from '../../functions/common/time.ts';
import { reportMessage } from '../../functions/report/formats/slack.ts';
import { readReport } from '../../functions/report/report.io.ts';
import { openStore } from '../../functions/store/store.ts';
import { Fleet } from '../../functions/targets/fleet.ts';
import { startDatabase, TABLE_NAME } from '../../infra/local/database.ts';
import { awsEnvironment, startAws } from '../support/aws.ts';
import { Desk } from '../support/cli.ts';
import { copyOf } from '../support/copies.ts';
import { startFunction } from '../support/function.ts';
import { at, configOf, manyProjects, Story } from '../support/story.ts';
import { goal, show, timed } from './show.ts';

const MONDAY = at('2027-01-11T00:00Z');
const FEW_DUE = 50;

/** One target's stored rows after two weeks with two incidents in each. */
async function twoWeeks() {
  const faults = [-WEEK, 0].flatMap((week) => [
    { cause: 'rpd', from: MONDAY + week + 2 * DAY + 20 * HOUR, until: MONDAY + week + 3 * DAY + 8 * HOUR },
    { cause: 'rpm', from: MONDAY + week + 4 * DAY, until: MONDAY + week + 4 * DAY + HOUR },
  ]);
  const story = await new Story({ projects: manyProjects(1), faults, start: MONDAY - WEEK }).until(
    MONDAY + WEEK + 8 * HOUR,
  );
  const rows = [];
  for (const pk of ['target', 'watch', 'tally', 'incident'])
    for await (const row of story.runtime.store.table.query(pk)) rows.push(row);
  return { rows, now: story.clock.now };
}

async function measure(count, { rows, now }) {
  const desk = new Desk();
  const database = desk.keep(await startDatabase());
  const config = configOf(manyProjects(count));
  const copies = config.targets.flatMap((_, index) => rows.map((row) => copyOf(row, index)));
  const write = (some) => pLimit(16).map(some, (row) => database.table.put(row, null));
  await write(copies.filter(({ pk }) => pk !== 'target'));

  const aws = desk.keep(await startAws(database.endpoint));
  cpSync('dist/lambda/tick', desk.folder, { recursive: true });
  desk.write('config.json', config);
  const environment = {
    ...awsEnvironment(aws, 'tick'),
    TABLE_NAME,
    PROBE_QUEUE_URL: `${aws.url}/probe`,
    WORK_QUEUE_URL: `${aws.url}/work`,
  };
  const tickWith = async (due) => {
    const targets = copies.filter(({ pk }) => pk === 'target');
    await write(
      targets.map((row, index) => ({ ...row, due: { at: Date.now() + (index < due ? 0 : DAY), setAt: Date.now() } })),
    );
    aws.calls = [];
    const lambda = desk.keep(await startFunction(join(desk.folder, 'index.mjs'), environment));
    const outcome = await lambda.invoke({});
    return {
      ...outcome,
      count,
      due,
      reads: sum(aws.calls.map(({ action, output }) => output?.ScannedCount ?? Number(action === 'GetItem'))),
    };
  };
  const ticks = count > FEW_DUE ? [await tickWith(FEW_DUE), await tickWith(count)] : [await tickWith(count)];

  const report = async () => {
    const figures = await readReport(
      { fleet: new Fleet(config), store: openStore(database.table, now, console.error), now },
      'last',
    );
    if (figures.totals.incidents !== 2 * count)
      throw new Error(`The report has ${figures.totals.incidents} incidents.`);
    return reportMessage(figures);
  };
  const times = [];
  for (let run = 0; run < 7; run++) times.push(await timed(report));
  await desk.close();
  return {
    count,
    ticks,
    reportMs: quantile(
      times.map(({ ms }) => ms),
      0.5,
    ),
  };
}

export async function scale() {
  const history = await twoWeeks();
  const sizes = [];
  for (const count of [50, 500, 5000]) sizes.push(await measure(count, history));
  const ticks = sizes.flatMap((size) => size.ticks);
  show('A cold tick of the built bundle', [
    ['Targets', 'Due', 'Items read', 'ms', 'Resident MB'],
    ...ticks.map(({ count, due, reads, ms, residentMb }) => [count, due, reads, ms.toFixed(0), residentMb.toFixed(0)]),
  ]);
  show('The weekly report', [['Targets', 'ms'], ...sizes.map(({ count, reportMs }) => [count, reportMs.toFixed(0)])]);
  show('', [
    goal('Slowest tick, s', Math.max(...ticks.map(({ ms }) => ms)) / 1000, 10),
    goal('Largest tick, MB', Math.max(...ticks.map(({ residentMb }) => residentMb)), 256, 0),
    goal('Report on 500 targets, s', sizes[1].reportMs / 1000, 5),
    goal('Report on 5,000, as a multiple of that', sizes[2].reportMs / sizes[1].reportMs, 12, 1),
  ]);
}
