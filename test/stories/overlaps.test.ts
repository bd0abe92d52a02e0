import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { at, FLASH, FREE, LITE, PAID, Story, shop, words } from '../support/story.ts';

const withLite = (limits) => ({ shop: { models: { [FLASH]: PAID, [LITE]: limits } } });
const about = (story, event, cause) => story.all(event).filter((one) => one.cause === cause);

it('a project’s fault ends, and is announced when it returns, whatever another model is meeting', {
  tags: 'slow',
}, async () => {
  const own = fc.constantFrom('auth', 'billing', 'spend_window', 'permission');
  const other = fc.constantFrom('no_quota', 'rpd', 'rpm', 'overloaded', 'model_not_found', undefined);
  const property = fc.asyncProperty(
    own,
    other,
    fc.constantFrom(PAID, FREE),
    fc.constantFrom('09:00', '10:40'),
    async (cause, lasting, limits, from) => {
      const faults = [
        { cause, from, until: '11:30' },
        { cause, from: '13:00', until: '14:00' },
        ...(lasting ? [{ cause: lasting, model: LITE, from: '09:00', until: '99:00' }] : []),
      ];
      const story = await new Story({ projects: withLite(limits), faults }).until('11:50');
      expect(story.all('resolved').filter(({ targets }) => targets.includes(`shop/${FLASH}`))).toHaveLength(1);
      expect(about(await story.until('13:10'), 'alert', cause)).toHaveLength(2);
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 60 });
});

it('a project’s fault stays open while one model goes on failing, without draining its budget', async () => {
  const faults = [
    { cause: 'permission', from: '10:10', until: '10:40' },
    { cause: 'permission', model: LITE, from: '10:10', until: '99:00' },
  ];
  const story = await new Story({ projects: withLite({ rpd: 2000, rpm: 150 }), faults }).until('14:00');
  expect(story.all('resolved')).toEqual([]);
  expect(story.probes().filter(({ target }) => target.endsWith(LITE)).length).toBeLessThan(25);
});

describe('on one probe a day', () => {
  const free = (...faults) => new Story({ projects: shop(FREE), faults });

  it('a key that was mistyped at the start is seen to be mended', async () => {
    const story = await free({ cause: 'auth', from: '09:00', until: '10:03' }).until('10:10');
    expect([story.all('resolved').length, story.probes().length]).toEqual([1, 1]);
  });

  it('a key that is swapped during a billing fault does not end it', async () => {
    const story = await free(
      { cause: 'auth', from: '12:00', until: '12:40' },
      { cause: 'billing', from: '09:00', until: '99:00' },
    ).until('14:00');
    expect(story.all('resolved')).toEqual([]);
    expect(words(story.alerts[0])).toContain('Billing problem');
  });

  it('a recovery claims no more than the gap between probes allows', async () => {
    const story = await free({ cause: 'billing', from: '09:00', until: '10:05' }).until('51:00');
    expect(words(story.alerts[0])).toContain('Recovered after at most 40 h');
  });

  it('free checks tell when the monitor cannot see', async () => {
    const story = await free({ cause: 'unreachable', from: '11:00', until: '13:00' }).until('14:00');
    expect([about(story, 'alert', 'unreachable').length, story.all('resolved').length, story.probes().length]).toEqual([
      1, 1, 1,
    ]);
  });
});

it('a daily limit’s end is seen soon after a 503 spell that hid the reset', async () => {
  const faults = [
    { cause: 'overloaded', from: '31:50', until: '32:20' },
    { cause: 'rpd', from: '30:00', until: '32:00' },
  ];
  const story = await new Story({ faults, start: '29:50' }).until('32:26');
  expect(story.slack.messages.filter(({ text }) => /recovered.*daily quota/.test(text))).toHaveLength(1);
});

it('a bare limit that ended long before 00:00 UTC is not called daily', async () => {
  const faults = [{ cause: 'rpm', bare: true, from: '23:05', until: '23:45' }];
  const story = await new Story({ projects: shop({ rpd: 1000, rpm: 150 }), faults, start: '22:00' }).until(at('25:00'));
  expect([story.alerts.length, about(story, 'update', 'rpd')]).toEqual([1, []]);
});

it('a target whose minutes are often full needs more of them for an alarm', async () => {
  const story = await new Story({
    noise: { overloaded: 0, rpm: 0.05 },
    faults: [{ cause: 'rpm', from: '320:00', until: '321:00' }],
  }).until('320:10');
  expect(story.all('alert').filter((alert) => alert.at > at('34:00'))).toMatchObject([{ cause: 'rpm' }]);
  expect(story.all('alert').at(-1).at).toBeGreaterThan(at('320:00'));
});

it('each billing outage is told while another model is denied all day', async () => {
  const faults = [
    { cause: 'permission', model: FLASH, from: '09:00', until: '99:00' },
    { cause: 'billing', from: '11:00', until: '12:00' },
    { cause: 'billing', from: '14:00', until: '16:00' },
  ];
  const story = await new Story({ projects: withLite(PAID), faults }).until('14:10');
  expect(story.replies.filter(({ text }) => text.includes('*Billing problem*'))).toHaveLength(2);
});

it('a key that is refused at the day’s one probe does not end the billing fault behind it', async () => {
  const faults = [
    { cause: 'auth', from: '49:59', until: '51:00' },
    { cause: 'billing', from: '09:00', until: '99:00' },
  ];
  expect((await new Story({ projects: shop(FREE), faults }).until('53:00')).all('resolved')).toEqual([]);
});

it('a daily quota that was raised is seen to be back, though minutes are now full', async () => {
  const faults = [
    { cause: 'rpd', from: '10:05', until: '10:20' },
    { cause: 'rpm', fullAt: 30, from: '10:20', until: '99:00' },
  ];
  expect((await (await new Story({ faults }).until('10:45')).gate()).cause).toBe('rpm');
});
