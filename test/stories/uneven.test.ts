import { describe, expect, it } from 'vitest';
import { DAY, HOUR, MINUTE, WEEK } from '../../functions/common/time.ts';
import { MeteredTable } from '../support/meter.ts';
import { refusal } from '../support/replies.ts';
import { at, FLASH, LITE, manyProjects, PAID, Story, shop, words } from '../support/story.ts';

const SEEDS = [1, 2, 3, 4, 5];
const EIGHT_HOURS = { from: '11:00', until: '19:00' };
const shareIn = (message) => Number(/about (\d+)% of probes refused/.exec(words(message))?.[1]);

describe('a fault that refuses a share of requests', () => {
  it.each(SEEDS)('is one alert that gives the share, and one recovery (seed %i)', async (seed) => {
    const story = await new Story({
      seed,
      projects: manyProjects(3),
      faults: [{ cause: 'overloaded', share: 0.4, ...EIGHT_HOURS }],
    }).until('18:00');
    expect(story.all('alert')[0].at).toBeLessThan(at('11:20'));
    expect(Math.abs(shareIn(story.alerts[0]) - 40)).toBeLessThanOrEqual(10);
    expect(await story.say('status team-0')).toMatch(/overloaded, on about \d0% of requests/);
    await story.until('22:00');
    expect([story.alerts.length, story.all('resolved').map((event) => event.at > at('19:00'))]).toEqual([1, [true]]);
  });

  it.each(SEEDS)('takes at most four messages in eight hours, if it is billing (seed %i)', async (seed) => {
    const story = await new Story({ seed, faults: [{ cause: 'billing', share: 0.5, ...EIGHT_HOURS }] }).until('24:00');
    expect(story.slack.messages.length).toBeLessThanOrEqual(4);
    expect(words(story.slack.messages.at(-1))).toContain('recovered');
    expect(story.slack.messages.at(-1).at).toBeGreaterThan(at('19:00'));
  });
});

describe('a limit that a scheduled job fills', () => {
  it.each(['11:00', '11:01', '11:02'])('two minutes in three from %s is seen for what it is', async (from) => {
    const faults = [{ cause: 'rpm', fullAt: 30, everyMinutes: 3, forMinutes: 2, from, until: '19:00' }];
    const story = await new Story({ faults }).until('18:00');
    expect(story.slack.messages).toHaveLength(1);
    expect(words(story.alerts[0])).toMatch(
      /Intermittent: about 70% of probes refused.*every 3 minutes, which suggests a scheduled job/,
    );
  });

  it('is held open between two runs a quarter of an hour apart, and says so', async () => {
    const faults = [{ cause: 'rpm', everyMinutes: 15, forMinutes: 5, from: '11:00', until: '15:00' }];
    const story = await new Story({ projects: shop({ rpd: 'unlimited', rpm: 1000 }), faults }).until('11:12');
    expect(words(story.alerts[0])).toMatch(/passing for now[\s\S]*stays open until at least Tue 12 Jan, 11:20/);
    await story.until('17:00');
    expect(story.slack.messages.map((message) => message.at > at('15:00'))).toEqual([false, true]);
  });
});

it('half a minute of 503s every ten minutes takes under three messages on each day', async () => {
  const faults = [
    { cause: 'overloaded', everyMinutes: 10, forMinutes: 0.5, from: '00:00:50', until: at('00:00') + 3 * DAY },
  ];
  const story = await new Story({ faults, start: '00:00' }).until(at('00:00') + 3 * DAY);
  const count = (event, day) =>
    story.all(event).filter((one) => Math.floor((one.at - at('00:00')) / DAY) === day).length;
  expect(story.alerts).toHaveLength(1);
  expect(Math.max(...[0, 1, 2].map((day) => count('resolved', day)))).toBeLessThan(3);
  expect(story.slack.messages.length).toBeLessThan(9);
  expect(words(story.alerts[0])).toMatch(/It has come back \d+ times/);
});

describe('a fault that comes and goes', () => {
  const during = (cause, from, until, more) => ({ cause, from, until, ...more });
  const saying = (story, pattern) => story.replies.filter((reply) => pattern.test(words(reply)));

  it('calls people when it returns with another cause while it is held open', async () => {
    const faults = [
      during('billing', '11:00', '11:10'),
      during('billing', '11:30', '11:40'),
      during('spend_cap', '12:00', '46:00'),
    ];
    const story = await new Story({ faults }).until('12:10');
    expect(saying(story, /has changed.*spending cap/).map(({ notifies }) => notifies.length)).toEqual([1]);
  });

  it('says once that it now refuses everything', async () => {
    const flapping = during('overloaded', '00:00:50', '10:00', { everyMinutes: 10, forMinutes: 0.5 });
    const story = await new Story({ start: '00:00', faults: [flapping, during('overloaded', '10:00', '16:00')] }).until(
      '15:00',
    );
    expect(
      saying(story, /now refuses every request/).map((reply) => reply.at > at('10:00') && reply.at < at('11:15')),
    ).toEqual([true]);
    expect(words(story.alerts.at(-1))).not.toMatch(/of probes refused/);
  });

  it.each([
    ['an hourly job', [during('rpm', '11:00', '19:00', { everyMinutes: 60, forMinutes: 10 })], 8],
    [
      'two limits that take turns',
      ['rpm', 'tpm'].map((cause, n) => during(cause, `11:${15 * n}`, '19:00', { everyMinutes: 30, forMinutes: 15 })),
      3,
    ],
    [
      '503s behind a per-minute limit',
      [during('overloaded', '11:00', '19:00', { share: 0.4 }), during('rpm', '12:00', '18:00')],
      8,
    ],
  ])('takes few messages in eight hours: %s', async (_, faults, most) => {
    const story = await new Story({ faults }).until('26:00');
    expect(story.slack.messages.length).toBeLessThanOrEqual(most);
    expect(words(story.slack.messages.at(-1))).toMatch(/recovered after [678] h/);
  });
});

describe.each(['model_not_found', 'bad_request', 'permission'])('one %s among passes', (cause) => {
  it('is tried again at once, and raises no alert', async () => {
    const story = new Story({ faults: [{ cause, from: '10:10', until: '11:00' }] });
    story.onEvent = (event) => {
      story.events.push(event);
      if (event.cause === cause) story.injector.faults[0].until = 0;
    };
    await story.until('12:00');
    const [refused, second] = story.probes('10:10');
    expect([refused.cause, second.at - refused.at, story.slack.messages]).toEqual([cause, 1000, []]);
  });

  it('raises none from an application either', async () => {
    const story = await new Story().until('10:05');
    await story.observe([{ status: 200, count: 40 }, refusal(cause)]);
    expect((await story.wait(600)).slack.messages).toEqual([]);
  });
});

it('routine probes fall evenly on every minute of a short cycle', async () => {
  const story = await new Story({ projects: { shop: { models: { [FLASH]: PAID, [LITE]: { rpd: 2000 } } } } }).until(
    at('10:00') + 4 * DAY,
  );
  for (const [model, period] of [
    [FLASH, 3],
    [FLASH, 6],
    [LITE, 5],
    [LITE, 15],
  ]) {
    const minutes = story
      .probes()
      .flatMap((probe) => (probe.target.endsWith(model) ? Math.floor(probe.at / MINUTE) % period : []));
    const counts = Array.from({ length: period }, (_, minute) => minutes.filter((one) => one === minute).length);
    expect(Math.min(...counts) / (minutes.length / period)).toBeGreaterThan(0.5);
  }
});

it('logs each transition with its reason', async () => {
  const story = await new Story({ faults: [{ cause: 'overloaded', from: '10:10', until: '10:40' }] }).until('12:00');
  expect(story.all('transition').map(({ from, to, reason }) => `${from} → ${to}: ${reason}`)).toEqual([
    expect.stringMatching(/^resolved → suspected: .* 2 of its last 2/),
    expect.stringMatching(/^suspected → firing: confirmed/),
    'firing → ramping: every target has passed enough trials',
    'ramping → resolved: there was no relapse',
  ]);
});

it('a 503 spell across 500 projects puts under 200 write units a second on any item', { tags: 'slow' }, async () => {
  const table = new MeteredTable();
  const faults = [{ cause: 'overloaded', share: 0.9, from: '10:04', until: '10:14' }];
  const story = new Story({ table, projects: manyProjects(500), faults });
  const units = new Map();
  table.onWrite = ({ pk, sk }, count) => {
    const key = `${Math.floor(story.clock.now() / 1000)} ${pk} ${sk}`;
    units.set(key, (units.get(key) ?? 0) + count);
  };
  expect(words((await story.until('10:14')).alerts[0])).toMatch(/Seen in (49\d|500) of 500/);
  await story.until('10:24');
  expect([story.alerts.length, story.all('resolved').length]).toEqual([1, 1]);
  expect(Math.max(...units.values())).toBeLessThan(200);
});

describe('the report', () => {
  const MONDAY = at('2027-01-11T00:00Z');
  const reported = async (more) => {
    const story = await new Story({ projects: shop({ rpd: 5000, rpm: 1000 }), start: MONDAY, ...more }).until(
      MONDAY + WEEK + 9 * HOUR,
    );
    return {
      ...story.all('report').at(-1).report,
      text: words(story.slack.messages.findLast(({ text }) => text.startsWith('Quota health'))),
    };
  };

  it('counts a partial fault by its share', async () => {
    const { targets } = await reported({
      faults: [{ cause: 'overloaded', share: 0.43, from: MONDAY, until: MONDAY + WEEK }],
    });
    expect(Math.abs(targets[0].availability - 0.57)).toBeLessThan(0.03);
  });

  it('shows the refusals that made no incident', async () => {
    const faults = [{ cause: 'rpm', everyMinutes: 40, forMinutes: 1, from: MONDAY, until: MONDAY + WEEK }];
    const { targets, text } = await reported({ faults });
    expect(targets[0].refusalsWithoutIncident.rpm).toBeGreaterThan(20);
    expect(text).toMatch(/🟡 No incidents.*\d+ probes failed outside any incident[\s\S]*Smooth out bursts/);
  });

  it('leaves out the time before the install, and counts a refused key of the monitor as unknown', async () => {
    const faults = [{ cause: 'auth', from: MONDAY + 5 * DAY, until: MONDAY + 6 * DAY }];
    const { targets, text } = await reported({ faults, start: MONDAY + 3 * DAY });
    expect(targets[0]).toMatchObject({ availability: 1, minutesByCause: {} });
    expect(Math.abs(targets[0].unknownMinutes - 1440)).toBeLessThan(15);
    expect(text).toMatch(/25% of the time is unknown[\s\S]*could not see for 2[34] h/);
  });
});
