import { describe, expect, it } from 'vitest';
import { DAY, HOUR, MINUTE, WEEK } from '../../functions/common/time.ts';
import { reportPage } from '../../functions/report/formats/page.ts';
import { readReport } from '../../functions/report/report.io.ts';
import { simulate } from '../../infra/sandbox/simulate.ts';
import { at, configOf, FLASH, FREE, LITE, manyProjects, Story, shop, words } from '../support/story.ts';
import { worstAvailabilityError } from '../support/truth.ts';
import { generateWeek, SHAPES } from '../support/weeks.ts';

const MONDAY = at('2027-01-11T00:00Z');
const POSTED = MONDAY + WEEK + 9 * HOUR;
const SMALL = { rpd: 2000, rpm: 150 };
const week = (more) => new Story({ projects: shop(SMALL), start: MONDAY, ...more });
const reportOf = (story) => story.all('report').at(-1).report;
const afternoons = (more) =>
  [1, 2, 3, 4].map((day) => ({
    cause: 'rpd',
    from: MONDAY + day * DAY + 15 * HOUR,
    until: MONDAY + day * DAY + 32 * HOUR,
    ...more,
  }));

describe('the weekly report', () => {
  it('is three lines and a link after a quiet week, posted once on Monday at nine however often ticks come', async () => {
    const story = await week().until(POSTED - 1000);
    expect(story.slack.messages).toEqual([]);
    await Promise.all([story.tick(), story.tick()]);
    await story.until(POSTED + DAY);
    expect(story.slack.messages.map((message) => message.at)).toEqual([POSTED]);
    expect(words(story.slack.messages[0]).split('\n')).toEqual([
      'Quota health, 11 Jan to 17 Jan 2027',
      expect.stringContaining('No incidents were seen on 1 target.'),
      expect.stringContaining('Probes measure small requests. Usage was not measured.'),
      'The whole report (https://monitor.example/reports/2027-01-11)',
    ]);
  });

  it('gives availability by time, and advice with its evidence, in a chart and a table or else in sections', async () => {
    const story = await week({ faults: afternoons() }).until(POSTED);
    const [target] = reportOf(story).targets;
    expect(Math.abs(target.availability - (1 - 68 / 168))).toBeLessThan(0.01);
    expect(target).toMatchObject({ incidents: 4, latencyMs: { p50: 1 } });
    expect(target.dailyQuotaRanOutAt).toHaveLength(4);
    const posted = story.slack.messages.at(-1);
    expect(words(posted)).toMatch(
      /Action needed[\s\S]*ran out on 4 days, around 15:\d\d, costing 67 h.*Batch API, or raise the tier/,
    );
    expect(posted.blocks.map(({ type }) => type)).toEqual(expect.arrayContaining(['data_visualization', 'table']));

    const { fetch } = story.runtime;
    story.runtime.fetch = async (url, init) =>
      /data_visualization/.test(init.body) ? Response.json({ ok: false, error: 'invalid_blocks' }) : fetch(url, init);
    expect(await story.say('report last week')).toMatch(/Worst targets\nshop\/gemini-3.8-flash\nAvailable: (59|60)/);
    await story.until(POSTED + WEEK);
    expect(words(story.slack.messages.at(-1))).toMatch(/Up (39|40).\d points on the week before/);
  });

  it('counts only the part of an incident that lies in the week', async () => {
    const faults = [
      { cause: 'billing', from: MONDAY - 5 * HOUR, until: MONDAY + 3 * HOUR },
      { cause: 'billing', from: MONDAY + WEEK - 2 * HOUR, until: MONDAY + 2 * WEEK },
    ];
    const story = await week({ faults, start: MONDAY - DAY }).until(POSTED);
    const [target] = reportOf(story).targets;
    expect(target.incidents).toBe(2);
    expect(Math.abs(target.minutesByCause.billing - 300)).toBeLessThan(20);
  });

  it.each([
    ['2027-03-21T23:00Z', 167, '2027-03-30T05:00Z'],
    ['2027-10-24T22:00Z', 169, '2027-11-02T06:00Z'],
  ])('of the week from %s has %i hours, and keeps its local hour', async (start, hours, postedAt) => {
    const config = { timezone: 'Europe/Berlin', report: { day: 'Tuesday', hour: 7 } };
    const faults = [{ cause: 'billing', from: start, until: at(start) + 2 * WEEK }];
    const story = await week({ config, start, faults }).until(postedAt);
    expect(story.all('report').map((event) => event.at)).toEqual([at(postedAt)]);
    expect(reportOf(story).targets[0].minutesByCause.billing).toBe(hours * 60);
  });

  it('is posted late after an outage of the monitor, whose time is unknown', async () => {
    const story = await week().until(MONDAY + 5 * DAY);
    story.tick = story.run = async () => undefined;
    await story.until(POSTED + DAY);
    delete story.tick;
    delete story.run;
    await story.wait(180);
    expect(story.all('report')).toHaveLength(1);
    expect(Math.abs(reportOf(story).targets[0].unknownMinutes - 2 * 1440)).toBeLessThan(20);
    expect(words(story.slack.messages[0])).toMatch(/⚪.*29% of the time is unknown/);
  });

  it('is not posted for a week with no data', async () => {
    expect((await week({ start: MONDAY + HOUR }).until(MONDAY + DAY)).slack.messages).toEqual([]);
  });

  it('calls a free project’s time unknown, not healthy', async () => {
    const story = await week({ projects: shop(FREE) }).until(POSTED);
    expect(reportOf(story).targets[0]).toMatchObject({ availability: null, unknownMinutes: WEEK / MINUTE });
  });

  it('tells a shared 503 spell once, lists ten targets, and gives a project’s channel its own part', async () => {
    const tiny = { rpd: 1000, rpm: 150 };
    const projects = {
      ...manyProjects(10, { [FLASH]: tiny }),
      own: { channel: 'C0OWN', models: { [FLASH]: { ...tiny, fallback: LITE }, [LITE]: tiny } },
    };
    const faults = [4, 5, 6].map((day) => ({
      cause: 'overloaded',
      model: FLASH,
      from: MONDAY + day * DAY + 14 * HOUR,
      until: MONDAY + day * DAY + 16 * HOUR,
    }));
    const story = await week({ projects, faults, start: MONDAY + 4 * DAY }).until(POSTED);
    const [main, own] = ['C0MAIN', 'C0OWN'].map((channel) =>
      story.slack.messages.findLast((message) => message.channel === channel),
    );
    expect(words(main).match(/Google had/g)).toHaveLength(1);
    expect(words(main)).toMatch(
      /3 spells of errors, in 11 projects.*mostly from 14:00 to 16:00.*flash-lite passed its probes/,
    );
    expect(main.blocks.find(({ type }) => type === 'table').rows).toHaveLength(11);
    expect(JSON.stringify(own)).not.toContain('team-');
    expect(story.slack.refusals).toEqual([]);
  });

  it('is within a point of the truth on a generated week', async () => {
    const scenario = generateWeek(SHAPES['one project'], 1);
    const { report } = (await simulate(scenario)).find(({ type }) => type === 'report');
    expect(worstAvailabilityError(scenario, report)).toBeLessThan(1);
  });

  it('as a page has an hour-by-day map, and needs nothing from outside', async () => {
    const story = await week({ faults: afternoons().slice(0, 1) }).until(MONDAY + 3 * DAY);
    const page = reportPage(await readReport(story.runtime, 'this'));
    const cells = page.slice(page.indexOf('class="heat"')).match(/<i[ >][^<]*/g);
    expect(cells).toHaveLength(168);
    expect(cells[24 + 16]).toContain('Tue 16:00, 1 h lost: daily quota');
    expect([cells[24 + 10], cells[100]]).toEqual(['<i>', '<i class="none">']);
    expect(page).not.toMatch(/<script|https?:|src=|false|undefined/);
  });
});

it('the report keeps the outage of a model that has since left the config', async () => {
  const projects = { shop: { models: { [FLASH]: SMALL, [LITE]: SMALL } } };
  const story = await week({
    projects,
    faults: [{ cause: 'model_not_found', model: LITE, from: MONDAY + DAY, until: MONDAY + WEEK }],
  }).until(MONDAY + 2 * DAY);
  story.configure(configOf(shop(SMALL)));
  expect(reportOf(await story.until(POSTED)).targets[0]).toMatchObject({ model: LITE, incidents: 1 });
});
