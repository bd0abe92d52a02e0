import { describe, expect, it } from 'vitest';
import { REFUSALS } from '../../infra/sandbox/google-cloud.ts';
import { HIDDEN_LIMITS, hiddenLimit, QUIRKS, secondsToAlert } from '../support/hidden-limits.ts';
import { at, words } from '../support/story.ts';
import { cloudStory, ID, steady, TIER_1 } from '../support/usage.ts';

const [SPENT_DAY, LARGE_REQUESTS, CRON] = Object.keys(HIDDEN_LIMITS);

describe.each(QUIRKS)('by Google’s figures alone, where they behave as %j', { tags: 'slow' }, (quirks) => {
  it.each(Object.keys(HIDDEN_LIMITS))('%s is in Slack within 8 minutes', async (name) => {
    for (const offset of [0, 75, 150, 235]) expect(await secondsToAlert(name, quirks, offset)).toBeLessThan(480);
  });

  it('a job that fills every tenth minute is one alert that gives its period, and one recovery', async () => {
    const story = await hiddenLimit(CRON, quirks, '10:30').until('11:57');
    expect(story.slack.messages.map(words)).toEqual([
      expect.stringMatching(/about 10% of minutes reached the limit.*every 10 minutes/),
    ]);
    expect((await story.until('17:00')).replies.map(words)).toEqual([expect.stringContaining('recovered')]);
  });

  it('traffic just under every limit, and one refused probe, raise nothing', async () => {
    const story = cloudStory({
      quirks,
      limits: { ...TIER_1, rpd: 'unlimited' },
      traffic: [{ from: '10:05', until: '10:45', perMinute: 980, inputTokens: 2000 }],
      faults: [{ cause: 'rpm', from: '10:50', until: '10:51' }],
    });
    expect((await story.until('11:30')).slack.messages).toEqual([]);
  });
});

it('a token limit stays open while small probes pass, shows the usage, and ends when the large requests do', async () => {
  const { limits, flow } = HIDDEN_LIMITS[LARGE_REQUESTS];
  const story = await cloudStory({
    limits,
    traffic: [steady(20), { ...flow, from: '10:30', until: '11:30', key: 'summariser' }],
  }).until('11:29');
  expect(story.probes('10:40').every(({ cause }) => cause === 'ok')).toBe(true);
  expect(story.slack.messages.map(words)).toEqual([
    expect.stringMatching(
      /Tokens-per-minute limit[\s\S]*2\d\d,\d+ of 250,000 input tokens[\s\S]*summariser[\s\S]*Google Cloud Monitoring saw this/,
    ),
  ]);
  expect((await story.until('11:45')).all('resolved')).toHaveLength(1);
});

it('a token limit ends by probes if Google’s figures stop coming', async () => {
  const { limits, flow } = HIDDEN_LIMITS[LARGE_REQUESTS];
  const story = await cloudStory({ limits, traffic: [{ ...flow, from: '10:10', until: '10:40' }] }).until('10:35');
  story.traffic.google.refuses.monitoring = REFUSALS.outage;
  expect((await story.until('11:30')).all('resolved')).toHaveLength(1);
});

it('a free project’s spent day is told to link billing, spends no probe, and ends at the reset', async () => {
  const { limits, flow } = HIDDEN_LIMITS[SPENT_DAY];
  const story = await cloudStory({
    limits,
    start: '30:00',
    traffic: [{ ...flow, from: '30:30', until: '31:00' }],
  }).until('31:50');
  expect(words(story.alerts.at(-1))).toMatch(/Daily request quota used up[\s\S]*20 of 20 requests[\s\S]*link billing/);
  expect(story.probes('30:01')).toEqual([]);
  expect((await story.until('32:30')).all('resolved').map((event) => event.at - at('32:00') < 30_000)).toEqual([true]);
  expect(story.all('alert')).toHaveLength(1);
});

it('a count that has reached the limit raises no alert while requests still pass', async () => {
  const story = cloudStory({ traffic: [{ from: '09:00', until: '12:00', perMinute: 100 }] });
  const { gemini } = story;
  story.gemini = (url, request) =>
    request.method === 'POST' ? { status: 200, body: { candidates: [] } } : gemini(url, request);
  story.traffic.google.quirks.writesExceeded = false;
  expect((await story.until('11:30')).all('alert')).toEqual([]);
});

it('a limit that has just been raised is not taken for one that was exceeded', async () => {
  const story = await cloudStory({
    limits: { ...TIER_1, rpd: 'unlimited' },
    traffic: [steady(5), { from: '10:16', until: '10:40', perMinute: 1500 }],
  }).until('10:15');
  story.traffic.meters.get(ID).limits = { rpd: 'unlimited', rpm: 4000, tpm: 8_000_000 };
  expect((await story.until('10:50')).slack.messages).toEqual([]);
});

it('late figures do not reopen a limit whose end probes have seen', async () => {
  const story = cloudStory({
    limits: { ...TIER_1, rpd: 'unlimited' },
    traffic: [steady(5)],
    faults: [{ cause: 'rpm', from: '10:10', until: '10:40' }],
  });
  await story.until('12:00');
  expect(story.slack.messages.map(words)).toEqual([
    expect.stringContaining('Recovered'),
    expect.stringContaining('recovered'),
  ]);
});

describe('a 429 that names nothing', () => {
  it('is not the quota where Google’s figures are far below every limit, and is never taken for a daily one', async () => {
    const story = await cloudStory({
      traffic: [steady(2)],
      faults: [{ cause: 'unknown_429', from: '10:10', until: '13:00' }],
    }).until('12:30');
    expect(words(story.alerts[0])).toMatch(
      /not for your quota[\s\S]*you are at 3% or less of every limit, so this is not your quota/,
    );
    expect(story.events.filter(({ cause }) => cause === 'rpd')).toEqual([]);
    expect(story.slack.messages.length).toBeLessThanOrEqual(2);
  });

  it('is the daily quota where they show it spent', async () => {
    const story = cloudStory({
      limits: { ...TIER_1, rpd: 20_000 },
      traffic: [steady(2)],
      faults: [{ cause: 'rpd', bare: true, from: '10:10', until: '32:00' }],
    });
    expect(words((await story.until('10:20')).alerts[0])).toMatch(/Daily request quota used up:/);
  });
});

it('one large request raises nothing, and traffic paced to fit its limit is not slowed', async () => {
  const played = (flow) =>
    cloudStory({
      quirks: { writesExceeded: false },
      limits: { rpd: 'unlimited', rpm: 15, tpm: 250_000 },
      model: { probe: false },
      traffic: [{ from: '10:10', ...flow }],
    }).until('10:30');
  expect((await played({ until: '10:11', perMinute: 1, inputTokens: 230_000 })).slack.messages).toEqual([]);
  const paced = await played({ until: '12:00', perMinute: 15 });
  expect([words(paced.alerts[0]), (await paced.gate()).state]).toEqual([
    expect.stringContaining('whether any request was refused'),
    'open',
  ]);
});
