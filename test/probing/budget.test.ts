import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { groupBy } from '../../functions/common/lists.ts';
import { DAY, HOUR, MINUTE } from '../../functions/common/time.ts';
import { CAUSES } from '../../functions/detection/causes.ts';
import { quotaDay } from '../../functions/providers/developer-api/calendar.ts';
import { refusal } from '../support/replies.ts';
import { at, FLASH, FREE, manyProjects, PAID, Story, shop, words } from '../support/story.ts';

const byDay = (probes) => [...groupBy(probes, (probe) => quotaDay(probe.at).from).values()];
const gaps = (times) => times.slice(1).map((time, index) => time - times[index]);

describe('the probe budget', () => {
  it.each([
    [10_000, 500],
    [2000, 100],
    [250, 12],
    [100, 5],
    ['unknown', 1],
    ['unlimited', 1440],
  ])('of rpd %s is %i a day, and is used', async (rpd, budget) => {
    const story = await new Story({ projects: shop({ rpd }), start: '08:00' }).until('55:59');
    const [, second] = byDay(story.probes());
    expect(second.length).toBeLessThanOrEqual(budget);
    expect(second.length).toBeGreaterThanOrEqual(Math.floor(0.96 * budget));
  });

  it('goes late in the minute, after a first probe at once, and is spread over the projects of a model', async () => {
    const story = await new Story({
      projects: manyProjects(3, { [FLASH]: { rpd: 2000, rpm: 150 } }),
      start: '08:00',
    }).until('24:00');
    expect(story.probes('08:00', '08:00:01')).toHaveLength(3);
    expect(story.probes('08:00:01').every((probe) => probe.at % MINUTE >= 50_000)).toBe(true);
    expect(Math.max(...gaps(story.probes('12:00').map((probe) => probe.at)))).toBeLessThan(8 * MINUTE);
  });

  it('of 1,440 is one probe a minute for every project of a model', async () => {
    const story = await new Story({ projects: manyProjects(5, { [FLASH]: { rpd: 'unlimited' } }) }).until('12:00');
    expect(story.probes('11:00')).toHaveLength(5 * 60);
  });

  it('still watches the end of a day that had a long incident', async () => {
    const faults = [{ cause: 'overloaded', from: '09:00', until: '24:00', share: 0.5 }];
    const story = await new Story({ projects: shop({ rpd: 2000, rpm: 150 }), faults, start: '08:00' }).until('33:00');
    expect(Math.max(...gaps(story.probes().map((probe) => probe.at)))).toBeLessThan(75 * MINUTE);
  });

  it('follows a lower limit that a reply states, and says that the config differs', async () => {
    const story = new Story();
    const healthy = story.gemini;
    const { status, body } = refusal('rpd', { rpd: 100 });
    story.gemini = () => ({ status, body: JSON.parse(body) });
    await story.until('31:59');
    expect(words(story.alerts[0])).toContain('The config says 10,000; the lower figure is in use');
    story.gemini = healthy;
    await story.until(at('32:00') + 9 * DAY);
    const days = byDay(story.probes()).map(({ length }) => length);
    expect(Math.max(...days.slice(0, 5))).toBeLessThanOrEqual(6);
    expect(days[8]).toBeGreaterThan(450);
  });

  it('sends an image model only the free check', async () => {
    const faults = [{ cause: 'model_not_found', from: '12:00', until: '13:00' }];
    const story = await new Story({ projects: { shop: { models: { 'gemini-3.1-flash-image': PAID } } }, faults }).until(
      '14:00',
    );
    expect(story.probes()).toEqual([]);
    expect([story.all('alert').length, story.all('resolved').length]).toEqual([1, 1]);
    expect(await story.say('status')).not.toContain('passed');
  });
});

describe('a free project', () => {
  it('spends one probe a day in a quiet week, in the quota day’s last quarter', async () => {
    const story = await new Story({ projects: shop(FREE), start: '08:00' }).until(at('08:00') + 8 * DAY - 1);
    const [, ...days] = byDay(story.probes());
    expect(days.map(({ length }) => length)).toEqual([1, 1, 1, 1, 1, 1, 1]);
    for (const [probe] of days) expect(probe.at - quotaDay(probe.at).from).toBeGreaterThanOrEqual(18 * HOUR);
  });

  it.each(['10:00:30', '13:07', '25:59', '26:01'])(
    'reports a key revoked at %s within 15 minutes, and its renewal',
    async (from) => {
      const story = await new Story({
        projects: shop(FREE),
        faults: [{ cause: 'auth', from, until: at(from) + HOUR }],
      }).until(at(from) + 15 * MINUTE);
      expect(story.all('alert')).toMatchObject([{ cause: 'auth' }]);
      expect((await story.until(at(from) + HOUR + 15 * MINUTE)).all('resolved')).toHaveLength(1);
    },
  );

  it('calls a 503 unconfirmed, and raises no alarm', async () => {
    const story = await new Story({
      projects: shop(FREE),
      faults: [{ cause: 'overloaded', from: '10:00', until: '12:00' }],
    }).until('11:00');
    expect(story.probes()).toHaveLength(1);
    expect(story.slack.messages).toEqual([]);
    expect(await story.say('')).toMatch(/unconfirmed: overloaded 1 h ago/);
  });

  it('does not take a passing free check for the end of a billing fault', async () => {
    const story = await new Story({
      projects: shop(FREE),
      faults: [{ cause: 'billing', from: '10:00', until: '99:00' }],
    }).until('40:00');
    expect(story.all('resolved')).toEqual([]);
  });
});

it('holds the budget and the minute’s cap under any replies, with people asking for checks', async () => {
  const outcomes = fc.array(fc.constantFrom('ok', 'ok', 'ok', ...CAUSES), { minLength: 1, maxLength: 40 });
  const limits = fc.record({ rpd: fc.constantFrom(20, 100, 240, 700), rpm: fc.constantFrom(5, 25, 150) });
  const property = fc.asyncProperty(
    outcomes,
    limits,
    fc.array(fc.nat(14 * 3600), { maxLength: 12 }),
    async (replies, { rpd, rpm }, askAfter) => {
      const story = new Story({ projects: shop({ rpd, rpm }), start: '22:00' });
      const sent = [];
      story.gemini = (_, { method }) => {
        const cause = method === 'GET' ? 'ok' : replies[sent.length % replies.length];
        if (method !== 'GET') sent.push({ at: story.clock.now(), cause });
        if (cause === 'unreachable') throw new TypeError('fetch failed');
        const { status, body } =
          cause === 'ok' ? { status: 200, body: '{"candidates":[]}' } : refusal(cause, { rpd, now: story.clock.now() });
        return { status, body: JSON.parse(body) };
      };
      for (const seconds of askAfter.toSorted((a, b) => a - b))
        await (await story.until(at('22:00') + seconds * 1000)).ask('check');
      await story.until('36:00');
      const budget = rpd / 20;
      const hadDaily = replies.some((cause) => ['rpd', 'tpd', 'unknown_429'].includes(cause));
      for (const day of byDay(sent.filter(({ cause }) => cause !== 'rpd' && cause !== 'tpd')))
        expect(day.length).toBeLessThanOrEqual(budget + (hadDaily ? 2 : 0));
      const cap = Math.max(1, Math.floor(rpm / 10));
      expect(sent.filter((probe, index) => index >= cap && probe.at - sent[index - cap].at < MINUTE)).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 20270102, numRuns: 60 });
});
