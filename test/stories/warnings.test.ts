import { describe, expect, it } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../functions/common/time.ts';
import { reportJson } from '../../functions/report/formats/json.ts';
import { reportPage } from '../../functions/report/formats/page.ts';
import { reportMessage } from '../../functions/report/formats/slack.ts';
import { readReport } from '../../functions/report/report.io.ts';
import { blockProblem } from '../../infra/sandbox/block-kit.ts';
import { REFUSALS } from '../../infra/sandbox/google-cloud.ts';
import { Chaos } from '../chaos/chaos.ts';
import { at, FLASH, words } from '../support/story.ts';
import { cloudStory, ID, LONG_AGO, quotaOf, steady, TIER_1 } from '../support/usage.ts';

const runaway = (until = '20:00') => ({ from: '14:00', until, perMinute: 60, key: 'backfill' });
const late = (options) => cloudStory({ start: '13:30', ...options });
const ranOutAt = (story) => [...story.traffic.meters.get(ID).ranOutAt.values()].at(-1);

describe('a runaway job', () => {
  it.each([
    ['two weeks of history', LONG_AGO],
    ['none', '08:00'],
  ])('is warned of with %s, in one message that becomes the alert', async (_, from) => {
    const story = await late({ traffic: [steady(4, { from }), runaway()] }).until('15:30');
    const [warning] = story.alerts;
    expect(warning.notifies).toHaveLength(1);
    expect(words(warning)).toMatch(
      /█+░+ \d\d% of today’s quota is used[\s\S]*run out at about Tue 12 Jan, 16:1\d[\s\S]*a minute would last until the reset[\s\S]*backfill \(\d/,
    );
    await story.until('16:30');
    const [raised] = story.all('warning');
    expect(ranOutAt(story) - raised.at).toBeGreaterThan(HOUR);
    expect(Math.abs(raised.runsOutAt - ranOutAt(story))).toBeLessThan(5 * MINUTE);
    expect(story.alerts).toMatchObject([{ ts: warning.ts }]);
    expect(words(story.alerts[0])).toMatch(/Daily request quota used up[\s\S]*Usage: █{10} 100%/);
    expect(story.replies).toMatchObject([{ threadTs: warning.ts, broadcast: true }]);
    expect(story.all('alert')[0].at - ranOutAt(story)).toBeLessThan(5 * MINUTE);
  });

  it('thins the probes, and if it stops, the message says that the danger passed', async () => {
    const story = await late({ traffic: [steady(3), runaway('15:20')] }).until('17:00');
    expect(story.alerts.map(words)).toEqual([expect.stringMatching(/🟢 Daily quota no longer at risk/)]);
    expect(story.replies.map(words)).toEqual([expect.stringMatching(/danger.*has passed.*reach \d\d%/)]);
    const [from, until] = [story.all('warning')[0].at, story.replies[0].at];
    const perHour = (start, end) => (story.probes(start, end).length * HOUR) / (at(end) - at(start));
    expect([perHour(from, until) < 9, perHour(until, '17:00') > 18]).toEqual([true, true]);
  });

  it('is warned of again in the same thread if it returns, with no mention once someone has acknowledged', async () => {
    const story = await late({ traffic: [steady(3), runaway('15:20'), { ...runaway(), from: '17:00' }] }).until(
      '15:15',
    );
    await story.click(story.alerts[0], 'Acknowledge');
    expect(words(story.alerts[0])).toContain('Acknowledged by @U0CLICKER');
    expect(words(await story.click(story.alerts[0], 'Show usage'))).toContain('busiest minutes');
    await story.until('17:40');
    expect([story.alerts.length, words(story.replies[1]), story.replies[1].notifies]).toEqual([
      1,
      expect.stringContaining('is running out'),
      [],
    ]);
  });

  it('still gets its alert when the warning is muted, or deleted', async () => {
    for (const act of [(story) => story.click(story.alerts[0], 'Mute'), (story) => story.slack.messages.pop()]) {
      const story = await late({ traffic: [steady(4), runaway()] }).until('16:09');
      await act(story);
      expect(words((await story.until('16:30')).alerts.at(-1))).toContain('Daily request quota used up');
    }
  });

  it('is not warned of under a mute until that ends, and never with notify: report', async () => {
    const story = await late({ traffic: [steady(4), runaway()] }).until('14:00');
    await story.say('mute shop 80 min');
    expect((await story.until('15:30')).all('warning').map((event) => event.at >= at('15:20'))).toEqual([true]);
    const silent = await late({ traffic: [steady(4), runaway()], project: { notify: 'report' } }).until('16:30');
    expect(silent.slack.messages).toEqual([]);
  });

  it('loses neither its warning nor its alert when jobs crash and Slack fails', async () => {
    for (let seed = 1; seed <= 8; seed++) {
      const projects = { shop: { cloudProject: 'shop-123456', models: { [FLASH]: TIER_1 } } };
      const traffic = [{ from: '13:00', until: '16:00', perMinute: 100 }];
      const chaos = await new Chaos({ projects, traffic, start: '13:00', calmAt: 0, seed }).until('13:01');
      await Object.assign(chaos, { calmAt: at('14:50') }).until('15:00');
      expect([seed, chaos.errors, chaos.all('warning').length > 0]).toEqual([seed, [], true]);
      expect([...chaos.slack.messages, ...chaos.deleted].map(words).join()).toContain('Daily request quota used up');
    }
  });
});

it.each([
  ['a short batch', [steady(4), { from: '14:00', until: '14:20', perMinute: 90 }]],
  [
    'a daily peak that the usual day has too',
    [steady([2, 2, 30, 2, 2, 2, 2, 2], { stepMinutes: 180, from: LONG_AGO + 8 * HOUR })],
  ],
  ['one full minute', [steady(4), { from: '14:00', until: '14:01', perMinute: 900 }]],
])('%s is not warned of', async (_, traffic) => {
  expect((await late({ traffic }).until('18:00')).slack.messages).toEqual([]);
});

it('a job that runs in bursts is warned of like a steady one', async () => {
  const story = await late({ traffic: [steady(4), { ...runaway(), perMinute: [600, ...Array(9).fill(0)] }] }).until(
    '16:30',
  );
  expect(story.all('warning').map((event) => ranOutAt(story) - event.at > 45 * MINUTE)).toEqual([true]);
});

it('warnAt warns at its share, and the message is closed at the reset', async () => {
  const story = await cloudStory({ start: '27:00', model: { warnAt: '60%' }, traffic: [steady(4.5)] }).until('31:00');
  expect(story.alerts.map(words)).toEqual([expect.stringMatching(/over 60% used[\s\S]*expected to reach 6\d%/)]);
  expect((await story.until('33:00')).slack.messages.map(words)).toEqual([expect.stringContaining('has been reset')]);
});

describe('/quota', () => {
  const asked = () => cloudStory({ start: '19:50', traffic: [steady(4)] }).until('20:00');

  it('leads with the share used and the forecast', async () => {
    expect(await (await asked()).say('')).toMatch(/🟢 shop\/gemini-3.8-flash ███░{7} 29% · heading for 5\d% · passed/);
    const story = await late({ traffic: [steady(4), runaway()] }).until('16:00');
    expect(await story.say('')).toMatch(/1 daily quota is at risk.\n🟡 .* █{9}░ \d\d% · runs out at about/);
  });

  it.each([
    ['shop 3000', /Yes: there is room for 3,000 more requests.*at least 4 min/],
    ['shop flash 3,000 requests', /Yes: there is room for 3,000/],
    ['6k', /No, not without running out later today.*room for about 4,2\d\d/],
    ['shop 500k tokens', /counts requests, not tokens/],
    ['shop 8000', /No: there is no room.*Only 7,1\d\d are left/],
  ])('usage %s says whether that many fit', async (text, answer) => {
    expect(await (await asked()).say(`usage ${text}`)).toMatch(answer);
  });
});

it('a ramp ends at the usual traffic for its hour, in Slack and at the gate, unless the day cannot bear that', async () => {
  const played = (quiet) => {
    const usual = steady([16, 16, 16, ...Array(21).fill(quiet)], { stepMinutes: 60, from: LONG_AGO + 8 * HOUR });
    return cloudStory({ start: '31:00', traffic: [usual], faults: [{ cause: 'rpd', from: '31:10', until: '32:00' }] });
  };
  const story = await played(2).until('31:50');
  expect(words(story.alerts.at(-1))).toMatch(/4 → 8 → 12 → 16 requests a minute[\s\S]*usual traffic for that hour/);
  expect((await (await story.until('32:07')).gate()).maxRpm).toBe(16);
  expect(words((await played(5.5).until('31:50')).alerts.at(-1))).toContain('1.6 → 3 → 4 → 6');
});

describe('the weekly report', () => {
  const MONDAY = at('2027-01-18T09:00Z');

  it('leads with each day’s use, the peaks, the growth and the top users', async () => {
    const week = (weeksBack, perMinute) => ({
      from: at('2027-01-18T08:00Z') - weeksBack * 7 * DAY,
      until: at('2027-01-18T08:00Z') - (weeksBack - 1) * 7 * DAY,
      perMinute,
    });
    const story = await cloudStory({
      start: MONDAY - 3 * HOUR,
      model: { probe: false },
      traffic: [week(2, 4), week(1, 5)],
    }).until(MONDAY + MINUTE);
    const [message] = story.slack.messages;
    expect(message.blocks[2].chart.series[0].data.map(({ value }) => value)).toEqual(Array(7).fill(72));
    expect(words(message)).toMatch(
      /^Quota health.*\nThe busiest day used 72% of a daily quota[\s\S]*Peak RPM: at least 5 of 1,000 · Peak TPM: at least 5,000 of 2,000,000 · Against the week before: up 25% · Growth reaches the limit: about 31 Jan · Top keys of the project: web \(50,250\)/,
    );
    const report = await readReport(story.runtime, 'last');
    expect(reportJson(report).targets[0].usage).toMatchObject({
      source: 'google',
      days: Array(7).fill(7200),
      growth: 0.25,
    });
    expect(reportPage(report).match(/<meter value="7200"/g)).toHaveLength(7);
    expect(blockProblem(reportMessage(report).blocks)).toBeUndefined();
  });

  it.each([true, false])(
    'says that a project is still served as free tier only if it is billed (%s)',
    async (isBilled) => {
      const story = cloudStory({ limits: { rpd: 20, rpm: 5, tpm: 250_000 } });
      story.traffic.google.isBilled = isBilled;
      expect((await quotaOf(await story.until('11:10'))).target.tier).toBe('free');
      expect((await story.say('report this week')).includes('still serves it as free tier')).toBe(isBilled);
    },
  );
});

const everyDay = (from, minutes, perMinute) =>
  steady(Array.from({ length: 1440 }, (_, minute) => (minute >= from && minute < from + minutes ? perMinute : 0)));

it.each([
  [14 * 60, 10, 300],
  [14 * 60 + 30, 20, 250],
])('a batch that runs every day at minute %i is neither warned of nor counted twice', async (...batch) => {
  const story = late({ traffic: [steady(2), everyDay(...batch)] });
  for (const time of ['14:12', '14:40', '15:05'])
    expect(await (await story.until(time)).say('usage 1000')).toContain('Yes');
  expect((await story.until('17:00')).slack.messages).toEqual([]);
});

it('a handful of requests on a quota of 20 is no surge', async () => {
  const story = late({
    limits: { rpd: 20, rpm: 5, tpm: 250_000 },
    traffic: [{ from: '14:00', until: '14:04', perMinute: 2 }],
  });
  expect((await story.until('16:00')).slack.messages).toEqual([]);
});

it('a warning stands when Google goes down and only a small service reports', async () => {
  const story = await late({ traffic: [steady(1, { reported: true }), { ...runaway(), perMinute: 70 }] }).until(
    '15:10',
  );
  story.traffic.google.refuses.monitoring = REFUSALS.outage;
  await story.until('15:55');
  expect(words(story.alerts[0])).toContain('Daily quota running out');
  expect(await story.say('usage 500')).toContain('It is not known');
});

it('a quota that is raised after it ran out is warned of again', async () => {
  const story = await late({ traffic: [steady(4), { ...runaway('24:00'), perMinute: 100 }] }).until('15:45');
  story.traffic.meters.get(ID).limits = { ...TIER_1, rpd: 30_000 };
  await story.until('18:30');
  expect([story.all('warning').length, words(story.alerts.at(-1))]).toEqual([
    2,
    expect.stringContaining('running out'),
  ]);
});

it('there is no room while a daily limit refuses, whatever the count of requests', async () => {
  const story = cloudStory({ traffic: [steady(2)], faults: [{ cause: 'tpd', from: '10:10', until: '32:00' }] });
  expect(await (await story.until('11:00')).say('usage 3000')).toContain('No: a daily limit is refusing');
});

it.each(['rpm', 'overloaded'])('the ramp after %s does not hold a busy day to the usual one', async (cause) => {
  const story = cloudStory({
    limits: { ...TIER_1, rpd: 'unlimited' },
    traffic: [steady(5), { from: '09:00', until: '20:00', perMinute: 200 }],
    faults: [{ cause, from: '10:10', until: '10:25' }],
  });
  const paces = [];
  for (await story.until('10:26'); paces.length < 25; await story.wait(60)) paces.push((await story.gate()).maxRpm);
  expect(Math.min(...paces.filter(Boolean))).toBe(200);
});
