import pLimit from 'p-limit';
import { quantile, sum } from '../../functions/common/numbers.ts';
import { DAY, HOUR, MINUTE } from '../../functions/common/time.ts';
import { overviewRefreshMs, TARGET_REFRESH_MS } from '../../functions/dashboard/refresh.ts';
import { dollarsFor, MEMORY_MB, MONTH_DAYS } from '../../functions/planning/cost.ts';
import { startDatabase } from '../../infra/local/database.ts';
import { serve } from '../../infra/local/serve.ts';
import { copyOf } from '../support/copies.ts';
import { linkOf, visitor } from '../support/dashboard.ts';
import { MeteredTable } from '../support/meter.ts';
import { at, FLASH, Story } from '../support/story.ts';
import { steady, TIER_1 } from '../support/usage.ts';
import { goal, show, timed } from './show.ts';

const NOW = at('22:00');
const RUNS = 7;
const FAILING_SHARE = 0.02;
const TARGET = `/targets/team-1/${FLASH}`;
const COPIED = ['target', 'watch', 'usage', 'traffic', 'days', 'keys', 'cloud', 'incident', 'outbox', 'tally'];
const projectsOf = (count) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [
      `team-${n}`,
      { cloudProject: `team-${n}-cloud`, models: { [FLASH]: {} } },
    ]),
  );

/** One target's rows, with usage from both sources, four past incidents and, if it `isFailing`, an open one. */
async function rowsOf(isFailing) {
  const past = [1, 2, 3, 4].map((n) => ({ cause: 'rpm', from: NOW - 5 * n * HOUR, until: NOW - (5 * n - 1) * HOUR }));
  const faults = [...past, ...(isFailing ? [{ cause: 'rpm', from: NOW - HOUR, until: NOW + HOUR }] : [])];
  const traffic = [steady([3, 6, 4], { project: 'team-0', reported: true })];
  const story = await new Story({
    projects: projectsOf(1),
    limits: { [`team-0/${FLASH}`]: TIER_1 },
    faults,
    traffic,
    start: NOW - DAY,
  }).until(NOW);
  const rows = [];
  for (const pk of [...COPIED, 'tick', `probe#team-0/${FLASH}`])
    for await (const row of story.runtime.store.table.query(pk)) rows.push(row);
  return rows;
}

async function filled(table, count, [passing, failing]) {
  const copies = Array.from({ length: count }, (_, n) =>
    (n % (1 / FAILING_SHARE) === 0 ? failing : passing).flatMap((row) =>
      n === 1 || COPIED.includes(row.pk) ? copyOf(row, n) : [],
    ),
  );
  await pLimit(16).map(copies.flat(), (row) => table.put({ ...row, due: null }, null));
  const story = Object.assign(new Story({ projects: projectsOf(count), start: NOW, table }), {
    tick: async () => undefined,
  });
  story.secrets.set('QUOTA_CANARY_READ_TOKEN', 'read');
  return { story, ...(await visitor(story)) };
}

async function measure(count, rows) {
  const database = await startDatabase();
  const { story, source } = await filled(database.table, count, rows);
  const server = await serve(story.app.fetch);
  const [cookie] = (await fetch(server.url + (await linkOf(story)), { redirect: 'manual' })).headers
    .get('set-cookie')
    .split(';');
  const headers = { cookie, authorization: 'Bearer read', 'accept-encoding': 'gzip' };
  const load = async (path) => {
    const response = await fetch(server.url + path, { headers });
    if (!(await response.text()).includes('team-')) throw new Error(`${path} answered ${response.status}.`);
  };
  const median = async (path, isShared = false) => {
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      // A read is shared only with later requests, so a step back in time makes each one afresh.
      if (!isShared) story.clock.skip(-1);
      times.push((await timed(() => load(path))).ms);
    }
    return quantile(times, 0.5);
  };
  const ms = {
    overview: await median('/'),
    filter: await median('/?q=team-1', true),
    status: await median('/v1/status'),
    metrics: await median('/metrics'),
    target: await median(TARGET),
    targetAgain: await median(TARGET, true),
  };
  const paths = ['/', ...new Set((await source('/')).match(/\/assets\/[^"]+/g))];
  const sizes = await Promise.all(
    paths.map(
      async (path) => (await (await story.app.request(server.url + path, { headers })).arrayBuffer()).byteLength,
    ),
  );
  await server.close();
  await database.close();
  return { count, ms, kilobytes: sum(sizes) / 1000, dollars: await monthlyDollars(count, rows, ms) };
}

/** Of a tab that is in view day and night. Read units are counted over ten minutes of refreshes. */
async function monthlyDollars(count, rows, ms) {
  const table = new MeteredTable();
  const { story, source } = await filled(table, count, rows);
  const dollarsOf = async (path, everyMs, runMs) => {
    const refreshes = (10 * MINUTE) / everyMs;
    table.readUnits = 0;
    for (let n = 0; n < refreshes; n++, story.clock.skip(everyMs)) await source(path);
    const invocations = (MONTH_DAYS * DAY) / everyMs;
    const gigabyteSeconds = (invocations * runMs * MEMORY_MB.http) / 1000 / 1024;
    const billed = { invocations, gigabyteSeconds, readUnits: (table.readUnits / refreshes) * invocations };
    return sum(Object.values(dollarsFor({ ...billed, writeUnits: 0, queueRequests: 0, logBytes: 0, storedBytes: 0 })));
  };
  // A Lambda of this size has under a third of a core.
  const slower = 1769 / MEMORY_MB.http;
  return [
    await dollarsOf('/', overviewRefreshMs(count), slower * ms.overview),
    await dollarsOf(TARGET, TARGET_REFRESH_MS, slower * ms.targetAgain),
  ];
}

export async function dashboard() {
  const rows = [await rowsOf(false), await rowsOf(true)];
  const sizes = [];
  for (const count of [20, 500, 5000]) sizes.push(await measure(count, rows));
  show('The dashboard over HTTP, with embedded DynamoDB in the same process: median ms', [
    [
      'Targets',
      'Overview',
      'Filtered',
      '/v1/status',
      '/metrics',
      'A target',
      'Its refresh',
      'KB loaded',
      'Overview’s tab, $ a month',
      'A target’s',
    ],
    ...sizes.map(({ count, ms, kilobytes, dollars }) => [
      count,
      ...[...Object.values(ms), kilobytes].map((one) => one.toFixed(0)),
      ...dollars.map((one) => one.toFixed(2)),
    ]),
  ]);
  show('', [
    goal('Overview of 20 targets, ms', sizes[0].ms.overview, 200, 0),
    goal('Overview of 5,000 targets, ms', sizes[2].ms.overview, 2000, 0),
    goal('Most loaded, KB compressed', Math.max(...sizes.map(({ kilobytes }) => kilobytes)), 150, 0),
  ]);
}
