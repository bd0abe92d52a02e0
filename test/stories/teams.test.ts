import { describe, expect, it } from 'vitest';
import { at, FLASH, manyProjects, PAID, Story, words } from '../support/story.ts';

const models = { [FLASH]: PAID };
const mentioning = (story) => story.slack.messages.filter(({ text }) => text.includes('S0ONCALL'));

describe('an overload that reaches a paged team later', () => {
  const faults = [
    { cause: 'overloaded', project: 'dev', from: '10:05', until: '12:00' },
    { cause: 'overloaded', project: 'pay', from: '10:40', until: '12:00' },
  ];

  it.each([
    ['Mute', 'C0PAY'],
    ['Acknowledge', 'C0PAY'],
    ['Mute', 'C0MAIN'],
    ['Acknowledge', 'C0MAIN'],
  ])('pages it although another team pressed %s (its channel is %s)', async (button, channel) => {
    const story = await new Story({
      projects: { dev: { models }, pay: { channel, notify: 'page', models } },
      faults,
    }).until('10:15');
    await story.click(story.alerts[0], button);
    await story.until('11:05');
    expect(
      mentioning(story).filter(
        (message) => message.channel === channel && message.at > story.clock.now() - 25 * 60_000,
      ),
    ).toHaveLength(2);
    expect((await story.until('13:00')).pages.map(({ state }) => state)).toEqual(['opened', 'recovered']);
  });

  it('is in that team’s history only from then on', async () => {
    const story = await new Story({ projects: { dev: { models }, pay: { models } }, faults }).until('13:00');
    expect(await story.say('history pay')).toMatch(/10:4[0-4] UTC: overloaded, 1 h (1[6-9]|2[0-4]) min/);
    expect(await story.say('history dev')).toMatch(/overloaded, 1 h 5\d min/);
  });
});

describe('a summary', () => {
  it('mentions people again for a new kind of incident, which nobody has acknowledged', async () => {
    const faults = [
      ...['team-9', 'team-10'].map((project) => ({ cause: 'billing', project, from: '10:02', until: '99:00' })),
      ...Array.from({ length: 9 }, (_, n) => ({ cause: 'auth', project: `team-${n}`, from: '10:00', until: '99:00' })),
    ];
    const story = await new Story({ projects: manyProjects(11, { [FLASH]: { rpd: 'unlimited' } }), faults }).until(
      '10:01',
    );
    await story.click(story.alerts[5], 'Acknowledge all');
    await story.until('10:04:30');
    expect(story.replies.map(words)).toEqual([
      expect.stringContaining('@S0ONCALL New in this summary: Billing problem: team-10 and team-9'),
    ]);
    expect(words(story.alerts[5])).not.toContain('Acknowledged');
  });

  it('carries the reminders of its own incidents', async () => {
    const faults = [{ cause: 'billing', from: '10:00', until: '99:00' }];
    const story = await new Story({ projects: manyProjects(30, { [FLASH]: { rpd: 20 } }), faults }).until('58:05');
    const replaced = expect.stringContaining('a newer summary follows');
    expect(story.alerts.slice(5).map(words)).toEqual([
      replaced,
      replaced,
      expect.stringContaining('Reminder: 25 incidents still open'),
    ]);
  });
});

it('a mute from the button ends with its incident, or with /quota unmute', async () => {
  const faults = [
    { cause: 'rpm', from: '10:05', until: '10:20' },
    { cause: 'rpd', from: '11:05', until: '32:00' },
  ];
  const story = await new Story({ faults }).until('10:15');
  await story.click(story.alerts[0], 'Mute');
  expect((await story.until('11:10')).alerts).toHaveLength(2);
  await story.click(story.alerts[1], 'Mute');
  expect(await story.say('shop')).toContain('muted by');
  expect(await story.say('unmute all')).toContain('Unmuted');
  expect(await story.say('status all')).not.toContain('muted by');
});

describe('while one team’s spell goes on', () => {
  const projects = { dev: { models }, pay: { channel: 'C0PAY', notify: 'page', models } };
  const spell = { cause: 'server_error', project: 'dev', from: '10:05', until: '15:00' };
  const own = (from, until) => ({ ...spell, project: 'pay', from, until });

  it('a lone 503 pages no other', async () => {
    const story = new Story({ projects, faults: [spell, own('10:30', '11:00')] });
    story.onEvent = ({ target, cause }) => {
      if (target === `pay/${FLASH}` && cause === 'server_error') story.injector.faults[1].until = 0;
    };
    await story.until('12:00');
    expect([story.injector.faults[1].until, mentioning(story), story.pages]).toEqual([0, [], []]);
  });

  it('another is told when it is clear, and paged again when it is not', async () => {
    const story = await new Story({ projects, faults: [spell, own('10:30', '10:40'), own('13:00', '13:40')] }).until(
      '12:59',
    );
    expect(words(story.replies.at(-1))).toContain('this channel’s projects pass again');
    expect(story.replies.at(-1).at).toBeLessThan(at('11:05'));
    await story.until('13:05');
    expect(mentioning(story).at(-1).at).toBeGreaterThan(at('13:00'));
    expect(story.pages.map(({ state }) => state)).toEqual(['opened', 'recovered', 'opened']);
  });
});

it('a mute from the button does not cover a different fault in the same thread', async () => {
  const faults = [
    { cause: 'spend_window', from: '10:05', until: '10:20' },
    { cause: 'billing', from: '10:45', until: '99:00' },
  ];
  const story = await new Story({ faults }).until('10:10');
  await story.click(story.alerts[0], 'Mute');
  expect(mentioning(await story.until('10:50')).map(({ threadTs }) => Boolean(threadTs))).toContain(true);
});

it('a paged project that fails twice in another team’s long overload is called each time, by name and cause', async () => {
  const projects = {
    quiet: { models: { [FLASH]: PAID } },
    pay: { notify: 'page', mention: 'U0PAY', models: { [FLASH]: PAID } },
  };
  const spell = (project, from, until) => ({ cause: 'overloaded', project, from, until });
  const faults = [spell('quiet', '10:10', '16:00'), spell('pay', '10:40', '11:00'), spell('pay', '13:10', '15:00')];
  const story = await new Story({ projects, faults }).until('10:50');
  await story.click(story.alerts[0], 'Acknowledge');
  await story.until('13:35');
  expect(story.replies.filter(({ notifies }) => notifies.length > 0).map(words)).toEqual([
    ...Array(2).fill(expect.stringMatching(/Model overloaded:.*now failing in pay/)),
    expect.stringMatching(/Reminder.*still failing after 1\d min/),
  ]);
});
