import { beforeAll, describe, expect, it } from 'vitest';
import { weekOf } from '../../functions/common/calendar.ts';
import { sum } from '../../functions/common/numbers.ts';
import { DAY } from '../../functions/common/time.ts';
import { reportPage } from '../../functions/report/formats/page.ts';
import { readReport } from '../../functions/report/report.io.ts';
import { busyDay, visitor } from '../support/dashboard.ts';
import { at, configOf, FLASH, FREE, LITE, MONITOR, manyProjects, PAID, Story, shop, words } from '../support/story.ts';
import { cloudStory, servedBy, steady } from '../support/usage.ts';

const rowsOf = (source) => [...source.matchAll(/id="row-([^"]+)"/g)].map(([, id]) => decodeURIComponent(id));
const chartOf = (source, id) =>
  JSON.parse(new RegExp(`id="chart-${id}"[^>]*data-chart="([^"]+)"`).exec(source)[1].replaceAll('&quot;', '"'));
const pointsOf = (chart, label) => chart.series.find((series) => series.label === label).points;

async function metricsOf(story) {
  story.secrets.set('QUOTA_CANARY_READ_TOKEN', 'read');
  return (await story.app.request('/metrics', { headers: { authorization: 'Bearer read' } })).text();
}

describe('on a busy day', () => {
  let story;
  let page;
  beforeAll(async () => {
    story = await busyDay().until('22:00');
    story.secrets.set('QUOTA_CANARY_READ_TOKEN', 'read');
    page = await visitor(story);
  });
  const read = (path) => story.app.request(path, { headers: { authorization: 'Bearer read' } });

  it('the overview puts trouble first, and gives the ramp step that Slack gives', async () => {
    expect(rowsOf(await page.source('/')).slice(0, 3)).toEqual([
      'search/gemini-4-neon',
      `checkout/${FLASH}`,
      `support/${LITE}`,
    ]);
    const text = await page.text('/');
    expect(text).toMatch(
      /1 target is failing.*1 daily quota is at risk.*Expected back.*Runs out at about.*Google, \d min ago/,
    );
    const [, step, rate] = /Ramp, step (\d) of 4: (\d+) requests/.exec(story.alerts.map(words).join());
    expect(text).toContain(`Step ${step} of 4: ${rate} requests a minute`);
  });

  it.each([
    ['?q=FLASH+check', [`checkout/${FLASH}`, `checkout/${LITE}`]],
    ['?show=risk', [`checkout/${FLASH}`]],
    ['?show=passing&q=search&page=99', [`search/${FLASH}`]],
    ['?q=[a-z]', []],
  ])('%s narrows the list, and hides no trouble without a word', async (query, expected) => {
    const source = await page.source(`/${query}`);
    expect(rowsOf(source)).toEqual(expected);
    expect(source).toMatch(/1 target is failing|Outside this filter.*failing or at risk/);
  });

  it('a target’s charts show what was really served', async () => {
    const source = await page.source(`/targets/checkout/${FLASH}`);
    const day = chartOf(source, 'day');
    const [asOf, used] = pointsOf(day, 'Used').at(-1);
    expect(used).toBe(servedBy(story.traffic, asOf, `checkout/${FLASH}`));
    expect([pointsOf(day, 'Forecast')[0], pointsOf(day, 'Forecast').at(-1)[0]]).toEqual([[asOf, used], at('32:00')]);
    expect(pointsOf(day, 'Usual day')).toHaveLength(25);
    const meter = story.traffic.meters.get(`checkout/${FLASH}`);
    for (const [id, unit, limit] of [
      ['rpm', 'requests', 150],
      ['tpm', 'tokens', 2_000_000],
    ]) {
      const points = pointsOf(chartOf(source, id), 'Served');
      expect(points).toEqual(points.map(([minute]) => [minute, meter.minuteAt(minute).served[unit]]));
      expect([points.length, pointsOf(chartOf(source, id), 'Limit')[0][1]]).toEqual([60, limit]);
    }
    const probes = story.probes().filter(({ target }) => target === `checkout/${FLASH}`);
    expect(sum(chartOf(source, 'latency').series.map(({ points }) => points.length))).toBe(probes.length);
  });

  it('a target’s page names its users, and keeps the evidence and reasons of a filed incident', async () => {
    expect(await page.text(`/targets/checkout/${FLASH}`)).toMatch(
      /Services\s*backfill.*API keys\s*web.*Requests-per-minute limit.*HTTP 429.*Opened.*Confirmed: \S+ failed \d+ of its last \d+ trials \(RPM limit\).*Recovered.*Closed.*no relapse/,
    );
    expect(await page.text(`/targets/checkout/${LITE}`)).toContain('There has been none');
  });

  it('alerts and warnings link to the page and the runbook, with no secret', () => {
    const own = story.alerts.filter((alert) => words(alert).includes(`checkout/${FLASH}`)).map(words);
    expect(own).toHaveLength(2);
    for (const text of own)
      expect(text).toContain(
        `Runbook (https://wiki.example/gemini) · Dashboard (${MONITOR}/targets/checkout/${FLASH})`,
      );
  });

  it('/v1/status, /metrics and Slack agree', async () => {
    const status = await (await read('/v1/status')).json();
    const metrics = await (await read('/metrics')).text();
    const { requestsToday, runsOutAt } = status.find(({ project, model }) => project === 'checkout' && model === FLASH);
    const labels = `{project="checkout",model="${FLASH}"}`;
    expect(metrics).toContain(`quota_canary_requests_today${labels} ${requestsToday}\n`);
    expect(metrics).toContain(`quota_canary_runs_out_timestamp_seconds${labels} ${Date.parse(runsOutAt) / 1000}\n`);
    expect(metrics).toContain(
      'quota_canary_state{project="search",model="gemini-4-neon",state="failing",cause="overloaded"} 1',
    );
    expect(metrics).toMatch(/^quota_canary_open_incidents 1$/m);
    expect((await story.say('status')).match(/\w+\/gemini\S+/g)).toEqual(
      status.map(({ project, model }) => `${project}/${model}`),
    );
  });
});

it('what is not known is neither fine nor zero', async () => {
  const story = await new Story().until('10:30');
  const { text } = await visitor(story);
  expect(await text('/')).toMatch(/Every target is passing.*not known whether 1 daily quota will last.*Usage unknown/);
  expect(await metricsOf(story)).not.toMatch(/^quota_canary_requests_today/m);
  await story.observe({ status: 200, count: 120 });
  expect((await metricsOf(story)).match(/^quota_canary_(requests|input_tokens)_today/gm)).toEqual([
    'quota_canary_requests_today',
  ]);
  story.tick = async () => undefined;
  await story.until('10:37');
  expect(await text('/')).toMatch(/last ran 7 min ago.*The monitor has stopped.*1Unknown0Passing/);
  expect(await metricsOf(story)).toMatch(/^quota_canary_monitor_running 0$/m);
});

it('the monitor’s own dead key is blindness, not an outage', async () => {
  const story = await new Story({ faults: [{ cause: 'auth', from: '10:00', until: '12:00' }] }).until('10:30');
  expect(await (await visitor(story)).text('/')).toMatch(/The monitor cannot see 1 target.*0Failing.*Cannot see/);
  expect(await story.say('status')).toMatch(/^1 target: 1 that the monitor cannot see.\n⚪/);
  expect(await metricsOf(story)).toMatch(/^quota_canary_blind\S+ 1$/m);
  expect(await metricsOf(story)).not.toMatch(/^quota_canary_failing/m);
});

it('a quota that is running out is at risk, even while the monitor’s own key is dead', async () => {
  const story = cloudStory({ traffic: [steady(3), { from: '10:30', until: '20:00', perMinute: 60 }] });
  story.secrets.set('KEY_shop', 'revoked');
  await story.until('12:30');
  expect(await (await visitor(story)).text('/')).toMatch(/1 daily quota is at risk.*The monitor cannot see 1 target/);
  expect(await story.say('status')).toMatch(/1 daily quota is at risk.\n.*runs out at about.*key refused/);
});

it('a table that cannot be read gives a page that says so', async () => {
  const story = await new Story().until('10:05');
  const { get } = await visitor(story);
  story.runtime.store.table.query = () => {
    throw new Error('Throttled.');
  };
  const response = await get('/');
  expect([response.status, await response.text()]).toEqual([503, expect.stringContaining('could not read its data')]);
});

it('pages a large fleet, with its one failing target on top', async () => {
  const faults = [{ cause: 'rpd', project: 'team-180', from: '10:00', until: '32:00' }];
  const { source } = await visitor(await new Story({ projects: manyProjects(250), faults }).until('10:02'));
  const pages = await Promise.all([1, 2, 3].map(async (page) => rowsOf(await source(`/?page=${page}`))));
  expect([pages[0][0], pages[0].length, new Set(pages.flat()).size]).toEqual([`team-180/${FLASH}`, 100, 250]);
});

it('reaches a target whose names need escaping', async () => {
  const story = await new Story({ projects: { 'Büro 1': { models: { 'org/model:v1@a': FREE } } } }).until('10:05');
  const { source, text } = await visitor(story);
  expect(await text(/href="(\/targets[^"]+)"/.exec(await source('/'))[1])).toContain('Büro 1 org/model:v1@a');
});

it('the Slack report links to its page, which is the page of "report --html"', async () => {
  const faults = [{ cause: 'billing', from: '2027-01-10T20:00Z', until: '2027-01-10T22:00Z' }];
  const story = await new Story({ projects: shop({ rpd: 2000 }), faults, start: '2027-01-10T12:00Z' }).until(
    '2027-01-11T10:00Z',
  );
  expect(words(story.alerts.at(-1))).toContain(`${MONITOR}/reports/2027-01-04`);
  const { source, get } = await visitor(story);
  expect((await source('/reports')).match(/\/reports\/[\d-]+/g)).toEqual([
    '/reports/2027-01-11',
    '/reports/2027-01-04',
  ]);
  const [, body] = /<body>(.*)<\/body>/s.exec(reportPage(await readReport(story.runtime, 'last')));
  expect(body).toContain('billing');
  expect(await source('/reports/2027-01-04')).toContain(body);
  for (const day of ['2027-02-30', '2028-01-03', '2020-01-06', '10'])
    expect((await get(`/reports/${day}`)).status).toBe(404);
});

it('a past report keeps its targets, limits and usage, whatever has changed or gone since', async () => {
  const story = await cloudStory({
    traffic: [steady(3)],
    start: '2027-01-11T06:00Z',
    config: { report: { hour: 7 } },
  }).until('2027-01-12T00:01Z');
  const reportOf = async () => {
    const [{ quota }] = (await readReport(story.runtime, weekOf(at('2027-01-05T00:00Z'), 'UTC'))).targets;
    return [quota, await (await visitor(story)).text('/reports/2027-01-04')];
  };
  const [quota, page] = await reportOf();
  expect([quota.days.filter((requests) => requests >= 3 * 1440).length, page]).toEqual([
    7,
    expect.stringContaining('43%'),
  ]);
  story.configure(configOf({ later: { models: { [LITE]: FREE } } }));
  story.clock.skip(60 * DAY);
  const [keptQuota, keptPage] = await reportOf();
  expect([keptQuota, keptPage]).toEqual([quota, expect.stringMatching(/shop\/.*4,\d+ of 10,000/)]);
  expect(keptPage).not.toMatch(/later\/|lacks some/);
});

it('a surge is not fine, and nor is a warned quota whose figures then stop', async () => {
  const story = await cloudStory({ traffic: [steady(3), { from: '10:30', until: '20:00', perMinute: 60 }] }).until(
    '10:45',
  );
  const { text } = await visitor(story);
  expect(await text('/')).toMatch(/1 daily quota is at risk.*Surging/);
  expect(await story.say('status')).toMatch(/1 daily quota is at risk.\n🟡.*if this surge goes on/);
  await story.until('12:30');
  const { fetch } = story.runtime;
  story.runtime.fetch = async (url, init) =>
    url.includes('google-cloud') ? new Response('', { status: 503 }) : fetch(url, init);
  await story.until('12:48');
  expect(await text('/')).toMatch(/1 daily quota is at risk.*Running out.*As of \d+ min ago/);
  expect(await story.say('status')).toMatch(/1 daily quota is at risk.\n🟡.*as of \d+ min ago/);
  expect(await metricsOf(story)).toMatch(/^quota_canary_warned\S+ 1$/m);
});

it('a project’s fault is in the history of a model that was not seen to meet it', async () => {
  const projects = { shop: { models: { [FLASH]: PAID, [LITE]: { ...PAID, probe: false } } } };
  const story = await new Story({ projects, faults: [{ cause: 'billing', from: '10:10', until: '10:30' }] }).until(
    '10:20',
  );
  const { text } = await visitor(story);
  expect(await text('/')).toMatch(/2 targets are failing.*shop and all its models/);
  await story.until('12:00');
  expect(await text(`/targets/shop/${LITE}`)).toMatch(/30 days\s*OverBilling problem/);
  expect(await text('/')).toMatch(/Every probed target is passing.*1 target is not probed/);
});

it('a refused quota has no forecast', async () => {
  const story = await cloudStory({
    traffic: [steady(3)],
    faults: [{ cause: 'rpd', from: '10:10', until: '32:00' }],
  }).until('10:30');
  const text = await (await visitor(story)).text(`/targets/shop/${FLASH}`);
  expect(text).toContain('Usual day');
  expect(text).not.toMatch(/Heading for|Forecast|expected to reach/);
});

it('a filter means what a name means in Slack, and its page speaks of those targets', async () => {
  const faults = [
    { cause: 'overloaded', project: 'team-11', from: '10:00', until: '12:00' },
    { cause: 'overloaded', project: 'team-10', from: '10:00', until: '12:00' },
  ];
  const story = await new Story({ projects: manyProjects(12), faults }).until('10:20');
  const { source, text } = await visitor(story);
  const count = async (name) => rowsOf(await source(`/?q=${encodeURIComponent(name)}`)).length;
  expect(await Promise.all(['team-1', 'all', `models/${FLASH}`, 'te', 'nothing'].map(count))).toEqual([
    1, 12, 12, 12, 0,
  ]);
  expect(await text('/?q=team-1')).toMatch(/1 target may be failing.*Outside this filter, 2 targets are failing/);
  for (const path of ['/', `/targets/team-10/${FLASH}`])
    expect(await text(path)).toContain('Start at 200 requests a minute');
});
