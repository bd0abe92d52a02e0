import { describe, expect, it } from 'vitest';
import { at, configOf, FLASH, LITE, manyProjects, PAID, Story, shop, words } from '../support/story.ts';

const twoModels = (more = {}) => ({ shop: { models: { [FLASH]: PAID, [LITE]: PAID }, ...more } });
const daily = (more = {}) => ({ cause: 'rpd', from: '20:00', until: '32:00', ...more });

describe('a daily limit', () => {
  it('gets one alert with the limit, Pacific midnight, advice and a ramp', async () => {
    const limits = { rpd: 10_000, rpm: 60, tpm: 120_000, inputTokens: 8000 };
    const story = await new Story({ projects: shop(limits), faults: [daily()], start: '19:00' }).until('31:00');
    expect(story.slack.messages).toHaveLength(1);
    const text = words(story.alerts[0]);
    expect(text).toContain('Expected back: Wed 13 Jan, 08:00 UTC (midnight Pacific time)');
    expect(text).toContain('10,000 requests a day, stated by Google');
    expect(text).toContain('Batch API');
    expect(text).toContain('1.6 → 3 → 4 → 6 requests a minute');
    expect(text).toContain('At that pace the daily quota lasts all day');
    expect(JSON.stringify(story.alerts[0].blocks)).toContain(`<!date^${at('32:00') / 1000}^`);
    expect(story.probes('20:05').length).toBeLessThanOrEqual(24);
  });

  it('is seen to end seconds after the reset, and its ramp runs out by itself', async () => {
    const story = await new Story({ faults: [daily()], start: '19:00' }).until('32:00:10');
    expect(story.replies).toMatchObject([{ broadcast: true, threadTs: story.alerts[0].ts }]);
    expect(words(story.replies[0])).toMatch(
      /recovered after 11 h 5\d min.*Small requests pass again. Restart at 1.6 requests a minute/,
    );
    await story.until('32:05');
    expect(words(story.alerts[0])).toContain('step 3 of 4: 4 requests a minute');
    expect(words(story.alerts[0])).not.toContain('held');
    await story.until('32:15');
    expect(words(story.alerts[0])).toContain('Ramp finished. The fault did not');
    expect(story.slack.messages).toHaveLength(2);
  });

  it.each([
    ['2027-03-14T09:00Z', '2027-03-15T07:00Z'],
    ['2027-03-13T20:00Z', '2027-03-14T08:00Z'],
    ['2027-11-07T07:30Z', '2027-11-08T08:00Z'],
    ['2027-11-06T20:00Z', '2027-11-07T07:00Z'],
  ])('that starts at %s, around a clock change, is expected back at %s', async (start, reset) => {
    const story = await new Story({ faults: [daily({ from: start, until: reset })], start }).until(at(reset) + 10_000);
    expect(story.all('alert')).toMatchObject([{ recoveryAt: at(reset) }]);
    expect(story.all('resolved')).toHaveLength(1);
  });

  it('names both resets where the hint differs, and says in the thread when the earlier passes', async () => {
    const story = await new Story({ faults: [daily({ hintAt: '24:00' })], start: '19:50' }).until('23:00');
    expect(words(story.alerts[0])).toMatch(/Plan for Wed 13 Jan, 08:00 UTC.*may clear Wed 13 Jan, 00:00 UTC/);
    expect(story.all('alert')[0].recoveryAt).toBe(at('24:00'));
    await story.until('24:01');
    expect(story.replies.map(words)).toEqual([expect.stringContaining('The earlier reset time has passed')]);
    expect(story.all('update').at(-1).recoveryAt).toBe(at('32:00'));
  });

  it('is seen to end at 00:00 UTC, even when no hint pointed there', async () => {
    const story = await new Story({ faults: [daily({ until: '24:00' })], start: '19:50' }).until('24:00:10');
    expect(story.all('resolved')).toHaveLength(1);
  });

  it('is called overdue, and only ten minutes later put off until tomorrow', async () => {
    const story = await new Story({ faults: [daily({ from: '31:00', until: '56:00' })], start: '30:50' }).until(
      '32:09',
    );
    expect(story.replies.map(words)).toEqual([expect.stringContaining('overdue')]);
    await story.until('32:12');
    expect(words(story.replies[1])).toMatch(/tomorrow[\s\S]*Thu 14 Jan, 08:00/);
  });

  it('is what a daily zero means right after successes', async () => {
    const story = await new Story().until('10:30');
    const violations = [
      { quotaId: 'GenerateRequestsPerDayPerProjectPerModel', quotaMetric: 'x/generate_requests_per_model_per_day' },
    ];
    const details = [{ '@type': 'type.googleapis.com/google.rpc.QuotaFailure', violations }];
    story.gemini = () => ({
      status: 429,
      body: {
        error: {
          code: 429,
          message: 'Quota exceeded for metric: x/generate_requests_per_model_per_day, limit: 0',
          details,
        },
      },
    });
    await story.until('10:40');
    expect(story.all('alert')).toMatchObject([{ cause: 'rpd' }]);
  });
});

describe('a per-minute limit', () => {
  const rpm = (from, until) => ({ cause: 'rpm', from, until, fullAt: 45 });

  it('gets a ramp that respects the tightest limit, and says how long the day’s quota lasts at its end', async () => {
    const limits = { rpd: 10_000, rpm: 60, tpm: 120_000, inputTokens: 8000 };
    const story = await new Story({ projects: shop(limits), faults: [rpm('10:10', '11:00')] }).until('10:20');
    expect(words(story.alerts[0])).toMatch(
      /3 → 6 → 9 → 12 requests a minute[\s\S]*gone in 13 h 53 min. Over the day, average under 6.9 a minute/,
    );
  });

  it('raises no alarm for two full minutes', async () => {
    const story = await new Story({
      projects: shop({ rpd: 'unlimited', rpm: 1000 }),
      faults: [rpm('10:10', '10:12')],
    }).until('11:00');
    expect(story.probes().filter(({ cause }) => cause === 'rpm')).toHaveLength(2);
    expect(story.slack.messages).toEqual([]);
  });

  it('is not ended by passes early in the minute', async () => {
    const story = await new Story({ faults: [rpm('10:10', '11:00')] }).until('10:20');
    for (let minute = 21; minute < 40; minute++) await (await story.until(`10:${minute}:10`)).ask('check');
    expect(story.probes('10:21').filter(({ cause }) => cause === 'ok').length).toBeGreaterThan(5);
    expect(story.all('resolved')).toEqual([]);
  });

  it('reopens its thread on a relapse, with a lower ceiling', async () => {
    const story = await new Story({ faults: [rpm('10:10', '10:30'), rpm('10:38', '11:00')] }).until('10:50');
    expect(story.alerts).toHaveLength(1);
    expect(words(story.replies[1])).toContain('Pause the ramp, and next time stop at 600 requests a minute');
    expect(words(story.alerts[0])).toContain('lowered because the fault came back');
  });

  it('gets a new message when it returns after more than 30 minutes', async () => {
    const story = await new Story({ faults: [rpm('10:10', '10:30'), rpm('11:15', '11:40')] }).until('11:30');
    expect(story.alerts).toHaveLength(2);
  });

  it('says in the thread when it turns into a daily one', async () => {
    const story = await new Story({ faults: [rpm('10:10', '10:30'), daily({ from: '10:30' })] }).until('10:45');
    expect(story.alerts).toHaveLength(1);
    expect(story.replies.map(words)).toEqual([expect.stringMatching(/changed from “RPM limit”: Daily request quota/)]);
  });
});

describe('a 429 that names nothing', () => {
  it('is possibly daily, then inferred daily after an hour, with no advice to pay', async () => {
    const story = await new Story({ faults: [daily({ from: '10:10', bare: true })] }).until('10:30');
    expect(words(story.alerts[0])).toMatch(/possibly daily.*a new minute begins/);
    await story.until('11:20');
    expect(story.all('update').at(-1)).toMatchObject({ cause: 'rpd', recoveryAt: at('32:00') });
    expect(words(story.alerts[0])).toMatch(/Inferred:.*over an hour/);
    expect(words(story.alerts[0])).not.toContain('link billing');
  });

  it('is inferred short-term when fresh minutes pass', async () => {
    const story = await new Story({
      faults: [{ cause: 'rpm', from: '10:10', until: '12:00', fullAt: 30, bare: true }],
    }).until('11:50');
    expect(story.all('alert')).toMatchObject([{ cause: 'short_term' }]);
    expect(words(story.alerts[0])).toContain('Inferred:');
    expect(story.replies).toEqual([]);
  });

  it('is corrected in the thread when it clears with no reset', async () => {
    const story = await new Story({ faults: [daily({ from: '10:10', until: '11:30', bare: true })] }).until('12:30');
    expect(story.replies.map(words).join('\n')).toMatch(/Correction.*first called “daily quota”: Short-term/);
    expect(story.all('resolved')).toHaveLength(1);
  });
});

describe('an overload', () => {
  it('is one message that counts the projects, and asks at most three siblings', async () => {
    const story = await new Story({
      projects: manyProjects(12),
      faults: [{ cause: 'overloaded', from: '10:30', until: '11:00' }],
    }).until('10:45');
    const [{ at: alertedAt }] = story.all('alert');
    const offSlot = story.probes('10:30', alertedAt + 1).filter((probe) => probe.at % 60_000 < 52_000);
    expect(alertedAt - at('10:30')).toBeLessThan(90_000);
    expect(offSlot.length).toBeLessThanOrEqual(20);
    expect(story.alerts).toHaveLength(1);
    expect(words(story.alerts[0])).toMatch(/Seen in 12 of 12 watched projects[\s\S]*not your quota/);
  });

  it('is not made of lone 503s, even at one in twenty', async () => {
    const story = await new Story({ projects: manyProjects(4), noise: { overloaded: 0.05, rpm: 0.01 } }).until('58:00');
    expect(story.probes().filter(({ cause }) => cause === 'overloaded').length).toBeGreaterThan(100);
    expect(story.slack.messages).toEqual([]);
  });

  it('that is partial flaps in at most one spell in ten, and then in its thread', { tags: 'slow' }, async () => {
    const faults = [{ cause: 'overloaded', from: '10:10', until: '12:00', share: 0.75 }];
    const stories = [];
    for (let seed = 1; seed <= 20; seed++)
      stories.push(await new Story({ projects: manyProjects(3), faults, seed }).until('12:30'));
    expect(stories.map(({ alerts }) => alerts.length)).toEqual(Array(20).fill(1));
    expect(stories.filter(({ replies }) => replies.length !== 1).length).toBeLessThanOrEqual(2);
  });

  it('gets an estimate once there are enough past ones, and a reply when that passes', async () => {
    const faults = [0, 1, 2, 3, 4, 5].map((n) => ({
      cause: 'overloaded',
      from: `${11 + 2 * n}:00`,
      until: `${11 + 2 * n}:${n === 5 ? 59 : 20}`,
    }));
    const story = await new Story({ faults }).until('21:10');
    expect(words(story.alerts[5])).toMatch(/An estimate from past incidents: most lasted \d+ min to \d+ min/);
    await story.until('21:40');
    expect(words(story.replies.at(-1))).toContain('longer than the estimate');
  });
});

describe('a fault that needs a person', () => {
  const billing = { cause: 'billing', from: '10:10', until: '70:00' };

  it('is one message for all models, with a mention and a reminder each day', async () => {
    const story = await new Story({ projects: twoModels(), faults: [billing] }).until('60:00');
    expect(story.alerts).toHaveLength(1);
    expect(story.alerts[0].text).toContain('<!subteam^S0ONCALL>');
    expect(words(story.alerts[0])).toContain('It will not clear by itself');
    expect(story.replies.map(words)).toEqual([
      expect.stringContaining('Reminder'),
      expect.stringContaining('Reminder'),
    ]);
  });

  it('covers the projects that share a billing account', async () => {
    const project = { billingAccount: 'main', models: { [FLASH]: PAID } };
    const story = await new Story({ projects: { a: project, b: project }, faults: [billing] }).until('10:30');
    expect(story.alerts.map(words)).toEqual([expect.stringContaining('billing account main')]);
  });

  it('closes when its target leaves the config', async () => {
    const story = await new Story({
      projects: twoModels(),
      faults: [{ ...billing, cause: 'model_not_found', model: LITE }],
    }).until('10:30');
    story.configure(configOf(shop()));
    await story.until('10:33');
    expect(words(story.alerts[0])).toContain('No longer watched');
    expect(story.probes('10:30').every(({ target }) => target.endsWith(FLASH))).toBe(true);
  });

  it('is no relapse when its target comes back into the config', async () => {
    const story = await new Story({ projects: twoModels(), faults: [{ ...billing, cause: 'rpd', model: LITE }] }).until(
      '10:30',
    );
    story.configure(configOf(shop()));
    await story.until('10:33');
    story.configure(configOf(twoModels()));
    await story.until('10:36');
    expect(story.alerts.map(words)).toEqual([
      expect.stringContaining('No longer watched'),
      expect.stringContaining('Daily request quota used up'),
    ]);
    expect(story.slack.messages.map(words).join()).not.toMatch(/failing again|come back once|lowered/);
  });

  it('is what a missing key is, and holds up no other project', async () => {
    const story = new Story({ projects: manyProjects(2) });
    const key = story.secrets.get('KEY_team-0');
    story.secrets.delete('KEY_team-0');
    await story.until('10:20');
    expect(words(story.alerts[0])).toContain('KEY_team-0 is not set');
    expect(story.probes().length).toBeGreaterThan(5);
    story.secrets.set('KEY_team-0', key);
    expect((await story.until('10:25')).all('resolved')).toHaveLength(1);
  });
});

it('says that the monitor cannot see, when there is no reply', async () => {
  const story = await new Story({
    projects: twoModels(),
    faults: [{ cause: 'unreachable', from: '10:10', until: '10:40' }],
  }).until('10:30');
  expect(story.alerts.map(words)).toEqual([
    expect.stringMatching(/monitor cannot see[\s\S]*does not show that Gemini is down/),
  ]);
});

describe('a fallback', () => {
  const projects = { shop: { models: { [FLASH]: { ...PAID, fallback: LITE }, [LITE]: PAID } } };

  it('is recommended with the time of its last pass, and withdrawn when it fails too', async () => {
    const faults = [daily({ from: '10:10', model: FLASH }), daily({ from: '10:40', model: LITE })];
    const story = await new Story({ projects, faults }).until('10:20');
    expect(words(story.alerts[0])).toMatch(
      /Fall back to shop\/gemini-3.5-flash-lite, which passed a probe at Tue 12 Jan, 10:1\d/,
    );
    await story.until('10:50');
    expect(words(story.alerts[0])).toContain('not recommended');
  });
});

it('announces a retirement date once', async () => {
  const story = new Story({ projects: manyProjects(2) });
  story.gemini = () => ({
    status: 200,
    body: { candidates: [], modelStatus: { retirementTime: '2027-03-01T00:00:00Z' } },
  });
  await story.until('14:00');
  expect(story.slack.messages.map(words)).toEqual([
    expect.stringContaining('will retire gemini-3.8-flash on Mon 1 Mar'),
  ]);
});

describe('delivery', () => {
  it('tells in the past tense of an incident that ended while Slack was shut', async () => {
    const story = new Story({ faults: [{ cause: 'billing', from: '10:10', until: '10:30' }] });
    story.slack.closedChannels.set('C0MAIN', 'not_in_channel');
    await story.until('11:30');
    expect(story.all('tick').at(-1).undelivered).toBe(1);
    story.slack.closedChannels.clear();
    await story.until('11:35');
    expect(story.slack.messages.map(words)).toEqual([expect.stringContaining('Recovered after')]);
    expect(story.all('tick').at(-1).undelivered).toBe(0);
  });

  it('reaches one channel while another refuses', async () => {
    const projects = {
      a: { channel: 'C0A', models: { [FLASH]: PAID } },
      b: { channel: 'C0B', models: { [FLASH]: PAID } },
    };
    const story = new Story({ projects, faults: [{ cause: 'overloaded', from: '10:10', until: '11:00' }] });
    story.slack.closedChannels.set('C0A', 'is_archived');
    await story.until('10:20');
    expect(story.alerts.map(({ channel }) => channel)).toEqual(['C0B']);
  });

  it('sums up a storm of 200 projects, within Slack’s rate limit', { tags: 'slow' }, async () => {
    const story = await new Story({
      projects: manyProjects(200),
      faults: [{ cause: 'billing', from: '10:05', until: '10:20' }],
    }).until('10:15');
    expect(story.alerts).toHaveLength(6);
    expect(words(story.alerts[5])).toMatch(/195 more incidents[\s\S]*195 × Billing problem/);
    await story.until('10:40');
    expect(story.slack.messages.length).toBeLessThanOrEqual(12);
    expect(new Set(story.all('resolved').flatMap(({ targets }) => targets)).size).toBe(200);
    expect(story.slack.refusals).toEqual([]);
  });

  it('pings the heartbeat only while all is well', async () => {
    const story = new Story({
      config: { heartbeatUrl: 'https://beat.example/abc' },
      faults: [daily({ from: '10:10' })],
    });
    const { fetch } = story.runtime;
    const beats = [];
    story.runtime.fetch = (url, init) => {
      if (String(url).includes('beat.example')) beats.push(story.clock.now());
      return fetch(url, init);
    };
    story.slack.closedChannels.set('C0MAIN', 'channel_not_found');
    await story.until('10:40');
    expect(beats.length).toBeGreaterThan(10);
    expect(beats.at(-1)).toBeLessThan(at('10:19'));
  });
});

it('does not spend the budget on a lone 503 in the middle of an RPM limit', async () => {
  const faults = [
    { cause: 'overloaded', from: '10:30', until: '10:40' },
    { cause: 'rpm', from: '10:10', until: '12:00' },
  ];
  const story = new Story({ faults });
  story.onEvent = (event) => {
    story.events.push(event);
    if (event.cause === 'overloaded') story.injector.faults[0].until = 0;
  };
  await story.until('11:00');
  expect(story.probes('10:30').map(({ cause }) => cause)).toContain('overloaded');
  expect(story.probes('10:30').length).toBeLessThan(15);
});
