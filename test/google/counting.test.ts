import { describe, expect, it } from 'vitest';
import { sum } from '../../functions/common/numbers.ts';
import { HOUR, MINUTE } from '../../functions/common/time.ts';
import { quotaNameOf } from '../../functions/google/quotas.ts';
import { quotaDay } from '../../functions/providers/developer-api/calendar.ts';
import { REFUSALS } from '../../infra/sandbox/google-cloud.ts';
import { QUIRKS } from '../support/hidden-limits.ts';
import { at, FLASH, LITE, Story, words } from '../support/story.ts';
import { cloudStory, ID, quotaOf, servedBy, steady, TIER_1 } from '../support/usage.ts';

const TIER_2 = { rpd: 100_000, rpm: 2000, tpm: 4_000_000 };

async function expectExact(story) {
  const { usage } = await quotaOf(story);
  expect(usage.requests).toBeGreaterThan(0);
  expect(usage.requests).toBe(servedBy(story.traffic, usage.asOf));
  return usage;
}

describe('today’s count is exact', () => {
  it.each([
    ['a day of 23 hours', '2027-03-14T12:00Z', 23],
    ['a day of 25 hours', '2027-11-07T12:00Z', 25],
  ])('through %s and into the next', async (_, noon, hours) => {
    const day = quotaDay(at(noon));
    const traffic = [{ from: day.from - 50 * HOUR, until: day.until + 9 * HOUR, perMinute: [1, 7, 2.5] }];
    const story = cloudStory({ start: day.from - HOUR, traffic, model: { probe: false } });
    for (const time of [
      day.from + 20 * MINUTE,
      day.from + 4 * HOUR,
      day.until - MINUTE,
      day.until + 10 * MINUTE,
      day.until + 4 * HOUR,
    ])
      await expectExact(await story.until(time));
    const { requests } = (await story.runtime.store.pastDays.read(ID)).google.at(-1);
    expect([requests.length, sum(requests)]).toEqual([hours, servedBy(story.traffic, day.until)]);
  });

  it('where each request is listed under two limits, a series goes on over pages, and another project shares the scope', async () => {
    const projects = Object.fromEntries(
      ['shop', 'other'].map((name) => [name, { cloudProject: `${name}-123456`, models: { [FLASH]: TIER_2 } }]),
    );
    const story = new Story({ projects, traffic: [steady(30), steady(9, { project: 'other' })] });
    story.traffic.google.pagePoints = 37;
    await expectExact(await story.until('10:01'));
    await expectExact(await story.until('11:10'));
  });

  it('once points that came 50 minutes late have arrived, and says meanwhile how old it is', async () => {
    const story = await cloudStory({ traffic: [steady(5)] }).until('10:30');
    story.traffic.google.delayMs = 50 * MINUTE;
    for (const time of ['11:15', '11:35', '11:39', '11:43']) await expectExact(await story.until(time));
    expect(await story.say('status')).toMatch(/\d+% · as of 5\d min ago/);
    story.traffic.google.delayMs = 150_000;
    expect((await expectExact(await story.until('12:00'))).asOf).toBeGreaterThan(at('11:52'));
    expect(story.slack.messages.map(words)).toEqual([expect.stringContaining('late or missing')]);
  });

  it('across a change of tier, after which only the new tier’s requests count against its limit', async () => {
    const story = await cloudStory({
      limits: { rpd: 250, rpm: 10, tpm: 250_000 },
      traffic: [{ from: '09:00', until: '13:00', perMinute: 1 }],
    }).until('11:20');
    expect((await quotaOf(story)).target).toMatchObject({ tier: 'free', rpd: 250 });
    story.traffic.meters.get(ID).playUntil(at('11:20'));
    Object.assign(story.traffic.meters.get(ID), { tier: 'tier2', limits: TIER_2 });
    for (const time of ['11:30', '12:45']) {
      const usage = await expectExact(await story.until(time));
      expect(usage.requests - usage.used).toBeGreaterThan(130);
    }
    expect((await quotaOf(story)).target).toMatchObject({ tier: 'tier2', ...TIER_2 });
  });

  it.each([
    ['Cloud Quotas', {}],
    ['Monitoring alone', { quotas: REFUSALS.api }],
  ])('with no limit, as %s writes that', async (_, refuses) => {
    const story = cloudStory({ limits: { rpd: 'unlimited', rpm: 20_000, tpm: null }, traffic: [steady(40)] });
    story.traffic.google.refuses = refuses;
    await expectExact(await story.until('10:20'));
    expect((await quotaOf(story)).target).toMatchObject({ rpd: 'unlimited', rpm: 20_000, tpm: null, tier: 'tier3' });
    expect(await story.say('usage')).toMatch(/[\d,]+ requests today. Its daily limit is unlimited/);
    expect(story.slack.messages).toEqual([]);
  });

  it.each(QUIRKS)('when requests are refused, and Google behaves as %j', async (quirks) => {
    const traffic = [
      { from: '10:10', until: '10:14', perMinute: 1500 },
      { from: '10:20', until: '10:25', perMinute: 30, inputTokens: 99_000 },
    ];
    const story = await cloudStory({ quirks, traffic, model: { probe: false } }).until('10:40');
    expect((await expectExact(story)).requests).toBe(4100);
  });
});

it.each([
  ['gemini-3-flash-preview', undefined, 'gemini-3-flash'],
  ['gemini-3.1-pro-preview-customtools', undefined, 'gemini-3.1-pro'],
  ['gemini-2.5-flash-preview-tts', undefined, 'gemini-2.5-flash-tts'],
  ['gemini-embedding-001', undefined, 'gemini-embedding-1.0'],
  ['gemma-4-26b-a4b-it', undefined, 'gemma-4-26b'],
  ['gemini-flash-latest', 'gemini-3-flash-preview', 'gemini-3-flash'],
  ['gemini-flash-latest', undefined, null],
  ['gemini-3-flash-lite', undefined, null],
])('the model %s, served as %s, is counted under %s', (model, servedAs, name) => {
  const known = [
    'gemini-3-flash',
    'gemini-3.1-pro',
    'gemini-2.5-flash-tts',
    'gemini-2.5-flash',
    'gemini-embedding-1.0',
    'gemma-4-26b',
  ];
  expect(quotaNameOf(model, servedAs, new Set(known))).toBe(name);
});

it('an alias gets the usage and the history of the model that answers its probes', async () => {
  const story = cloudStory({ traffic: [steady(5)] });
  const { config } = story.runtime.fleet;
  story.configure({
    ...config,
    targets: [{ ...config.targets[0], id: 'shop/gemini-flash-latest', model: 'gemini-flash-latest' }],
  });
  story.gemini = () => ({ status: 200, body: { candidates: [], modelVersion: FLASH } });
  story.traffic.meters.get(ID).probe(at('10:00'), undefined);
  const { target, usage } = await quotaOf(await story.until('10:10'), 'shop/gemini-flash-latest');
  expect([target.rpd, usage.requests > 600, usage.forecast.hasHistory]).toEqual([10_000, true, true]);
  expect(story.slack.messages).toEqual([]);
});

describe('what the config lacks or gets wrong', () => {
  it('Google’s limits set the probe budget, and a differing figure is pointed out once', async () => {
    const story = await cloudStory({ model: { rpd: 2000, rpm: 1000 }, traffic: [steady(2)] }).until('13:00');
    expect(story.slack.messages.map(words)).toEqual([
      expect.stringMatching(/an rpd of 10,000, and the config says 2,000\.$/),
    ]);
    expect(await story.say('status')).toContain('/500 probes left');
    expect(await story.say('usage')).toContain('the config says 2,000');
  });

  it('a model in use is mentioned once', async () => {
    const story = cloudStory({
      project: { models: { [FLASH]: TIER_1, [LITE]: TIER_1 } },
      traffic: [steady(2, { model: LITE })],
    });
    story.configure({ ...story.runtime.fleet.config, targets: story.runtime.fleet.targets.slice(0, 1) });
    expect((await story.until('13:00')).slack.messages.map(words)).toEqual([
      expect.stringContaining(`is using ${LITE}, which the config does not list`),
    ]);
  });

  it('a model with no series is unknown, and never at 0%', async () => {
    const story = await cloudStory({ model: { probe: false } }).until('10:30');
    const said = (await story.say('usage')) + (await story.say('status')) + (await story.say('usage shop 10'));
    expect(said).toMatch(/usage is unknown[\s\S]*no figures for this model[\s\S]*not known whether there is room/);
    expect(said).not.toMatch(/0%|░/);
  });
});

describe.each([
  ['billing', /no billing account[\s\S]*end its free tier/],
  ['api', /monitoring.googleapis.com is turned off/],
  ['role', /grant roles\/monitoring.viewer/],
  ['outage', /not answering/],
])('when Google refuses for %s', (kind, reason) => {
  it('that is said once, figures show their age, reports take over, and probes still alert', async () => {
    const story = await cloudStory({
      traffic: [steady(5)],
      faults: [{ cause: 'billing', from: '13:00', until: '14:00' }],
    }).until('10:30');
    story.traffic.google.refuses.monitoring = REFUSALS[kind];
    await story.until('12:00');
    expect(story.slack.messages.map(words)).toEqual([expect.stringMatching(reason)]);
    expect(await story.say('usage')).toMatch(
      /up to Tue 12 Jan, 10:2\d UTC, which is too long ago for a forecast.*cannot be read now/,
    );
    const before = (await quotaOf(story)).usage.requests;
    await story.observe({ status: 200, count: 100 });
    expect((await quotaOf(story)).usage).toMatchObject({ source: 'applications', requests: before + 100 });
    expect((await story.until('13:10')).all('alert')).toMatchObject([{ cause: 'billing' }]);
    story.traffic.google.refuses = {};
    expect((await expectExact(await story.until('14:30'))).source).toBe('google');
  });
});

it('reports are never added to Google’s figures, and name the services', async () => {
  const story = await cloudStory({ traffic: [steady(5, { reported: true, key: '<!channel> web' })] }).until('11:00');
  await expectExact(story);
  const answer = await story.ask('usage');
  expect(words(answer)).toMatch(
    /Who is using it: .* web \(300\)[\s\S]*Busiest keys today: .* web \(450\).*30 minutes late/,
  );
  expect(JSON.stringify(answer)).not.toContain('<!channel>');
});

it('a calm project is read every four minutes, and one that is running out each minute', async () => {
  const story = cloudStory({ traffic: [steady(3), { from: '11:00', until: '13:00', perMinute: 80 }] });
  const run = story.run.bind(story);
  const reads = new Set();
  story.run = (queued) => {
    if (queued.job.kind === 'usage') reads.add(story.clock.now());
    return run(queued);
  };
  await story.until('12:20');
  const between = (from, until) => [...reads].filter((time) => time >= at(from) && time < at(until)).length;
  expect([between('10:20', '11:00'), between('11:40', '12:20')]).toEqual([10, 40]);
});

it('a model with a quota of its own does not take the usage of one with a shorter name', async () => {
  const models = { [FLASH]: TIER_1, [`${FLASH}-exp`]: { rpd: 250, rpm: 25, probe: false } };
  const story = await new Story({
    projects: { shop: { cloudProject: 'shop-123456', models } },
    traffic: [steady(5, { model: FLASH })],
  }).until('10:20');
  expect(await story.say('usage exp')).toContain('usage is unknown');
});

it('requests that were served before a per-minute limit was lowered stay counted', async () => {
  const story = await cloudStory({
    traffic: [
      steady(2),
      { from: '10:05', until: '10:06', perMinute: 1100 },
      { from: '10:10', until: '10:15', perMinute: 400 },
    ],
  }).until('10:40');
  story.traffic.meters.get(ID).limits = { ...TIER_1, rpm: 100 };
  const { usage } = await quotaOf(await story.until('11:20'));
  expect(usage.requests).toBeGreaterThan(servedBy(story.traffic, usage.asOf) - 1000);
});

it('a model that is still on another tier than the project’s busiest keeps its own count at first sight', async () => {
  const models = { [FLASH]: TIER_2, [LITE]: { rpd: 500, rpm: 15, tpm: 250_000 } };
  const story = new Story({
    projects: {
      shop: { cloudProject: 'shop-123456', models: { [FLASH]: { probe: false }, [LITE]: { probe: false } } },
    },
    limits: { [ID]: models[FLASH], [`shop/${LITE}`]: models[LITE] },
    traffic: [steady(5, { model: FLASH }), { model: LITE, from: '09:00', until: '09:20', perMinute: 10 }],
  });
  expect(await (await story.until('10:10')).say('usage lite')).toContain('200 of 500');
});
