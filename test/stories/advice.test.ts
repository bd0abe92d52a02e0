import { describe, expect, it } from 'vitest';
import { refusal } from '../support/replies.ts';
import { FLASH, FREE, LITE, manyProjects, PAID, Story, shop, words } from '../support/story.ts';

const daily = { cause: 'rpd', from: '30:00', until: '32:00' };

describe('after a daily limit', () => {
  it('the ramp leads with one number, ends at a pace that lasts the day, and says who applies it', async () => {
    const story = await new Story({ faults: [daily], start: '29:50' }).until('31:59');
    expect(words(story.alerts[0])).toMatch(
      /Ramp\nStart at 1.6 requests a minute.*1.6 → 3 → 4 → 6 requests a minute[\s\S]*Set this rate yourself/,
    );
    await story.gate();
    await story.until('32:00:10');
    expect(words(story.replies[0])).toMatch(/Restart at 1.6 requests a minute. The gate paces/);
    expect((await (await story.until('32:07')).gate()).maxRpm).toBe(6);
    expect(await (await story.until('36:00')).say('ramp shop')).toContain('1.6 → 3 → 4 → 6');
  });

  it('a quota that sustains under one request a minute gets no steps', async () => {
    const story = await new Story({ projects: shop({ rpd: 250, rpm: 25 }), faults: [daily], start: '30:00' }).until(
      '31:00',
    );
    expect(words(story.alerts[0])).toMatch(
      /Send at most one request every 6 min.*less than one a minute, so there are no steps/,
    );
    await story.until('32:03');
    expect(story.slack.messages.map(words).join()).not.toMatch(/→|step \d/);
  });

  it('a backlog that follows the gate does not spend the new day’s quota', async () => {
    const story = await new Story({ faults: [daily], start: '29:50' }).until('32:00:30');
    let used = 0;
    for (let minute = 0; minute < 1435; minute++) {
      const count = Math.floor(used + ((await story.gate()).maxRpm ?? 800)) - Math.floor(used);
      used += (await story.gate()).maxRpm ?? 800;
      if (count > 0) await story.observe({ status: 200, count });
      await story.wait(60);
    }
    expect(used).toBeGreaterThan(9000);
    expect(used + story.probes('32:00').length).toBeLessThanOrEqual(10_000);
    expect((await (await story.until('56:05')).gate()).state).toBe('open');
  });
});

it.each([
  [PAID, 'ask Google for a higher limit', /link billing/i],
  [FREE, 'link billing', /ask Google/],
])('a project with the limits %j is told to %s', async (limits, advice, other) => {
  const story = await new Story({ projects: shop(limits), faults: [daily], start: '30:00' }).until('30:01');
  expect(words(story.alerts[0])).toContain(advice);
  expect(words(story.alerts[0])).not.toMatch(other);
});

it('one unnamed 429 that is reported for a fallback does not withhold it', async () => {
  const projects = { shop: { models: { [FLASH]: { ...PAID, fallback: LITE }, [LITE]: PAID } } };
  const story = await new Story({ projects, faults: [{ ...daily, model: FLASH }], start: '29:50' }).until('29:59:30');
  await story.observe({ ...refusal('unknown_429'), model: LITE });
  expect(words((await story.until('30:04')).alerts[0])).toContain(`Fall back to shop/${LITE}`);
});

it.each(['rpm', 'rpd'])('an %s limit that is stated only to an application sets no pace', async (cause) => {
  const story = await new Story({ faults: [{ cause: 'overloaded', from: '14:00', until: '15:00' }] }).until('10:05');
  await story.observe(refusal(cause, { rpm: 5, rpd: 20 }));
  expect(await (await story.until('14:10')).gate()).toMatchObject({ cause: 'overloaded', maxRpm: 200 });
  expect(await story.say('status')).toContain('/500 probes left');
});

it('one reported daily limit that contradicts the config is left to a probe', async () => {
  const story = await new Story({
    faults: [{ cause: 'rpd', from: '11:00', until: '32:00' }],
    projects: shop({ rpd: 1000 }),
  }).until('10:40');
  await story.observe(refusal('rpd', { rpd: 20 }));
  expect([story.slack.messages, (await (await story.wait(5)).gate()).state]).toEqual([[], 'open']);
  await (await story.until('11:00:05')).observe(refusal('rpd', { rpd: 20 }));
  expect(story.all('alert')).toMatchObject([{ cause: 'rpd' }]);
});

it('a missing key is never called refused, and its end prescribes no ramp', async () => {
  const story = new Story({ projects: shop(PAID, { notify: 'page' }) });
  story.secrets.delete('KEY_shop');
  (await story.until('10:20')).configure(story.runtime.fleet.config);
  const texts = (await story.until('10:40')).slack.messages.map(words);
  expect(texts.slice(1)).toEqual([expect.stringMatching(/Reminder.*no key set/), expect.stringMatching(/recovered/)]);
  expect(texts.join()).not.toMatch(/refus|a minute/);
});

it('projects with no key are told to set one, in a summary too', async () => {
  const story = new Story({ projects: manyProjects(9) });
  for (let index = 0; index < 9; index++) story.secrets.delete(`KEY_team-${index}`);
  const texts = (await story.until('10:05')).alerts.map(words);
  expect(texts).toEqual(
    Array(6).fill(expect.stringMatching(/The monitor has no API key[\s\S]*Put the project’s key in .env/)),
  );
  expect(texts.join() + (await story.say('status'))).not.toMatch(/key refused|renew/i);
});
