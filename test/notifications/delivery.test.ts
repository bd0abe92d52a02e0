import { describe, expect, it } from 'vitest';
import { SECOND } from '../../functions/common/time.ts';
import { at, configOf, FLASH, manyProjects, PAID, Story, shop, words } from '../support/story.ts';

const models = { [FLASH]: PAID };
const billing = (more) => ({ cause: 'billing', from: '10:00', until: '99:00', ...more });

describe('when too much happens in one channel', () => {
  it('a paged project still gets its own message, and its own recovery', async () => {
    const projects = { ...manyProjects(20), pay: { notify: 'page', models } };
    const story = await new Story({ projects, faults: [billing({ until: '10:30' })] }).until('10:40');
    const own = story.slack.messages.filter(({ text }) => /\bpay\b/.test(text) && !text.includes('Reminder'));
    expect(own.map(({ text, threadTs }) => [text, threadTs])).toEqual([
      [expect.stringContaining('Recovered after'), undefined],
      [expect.stringContaining('recovered after'), own[0].ts],
    ]);
    expect(own[0].notifies).toEqual(['!subteam^S0ONCALL']);
  });

  it.each([5, 12])('an incident that comes alone after %i others gets its own message', async (count) => {
    const faults = [
      ...Array.from({ length: count }, (_, n) => billing({ project: `team-${n}` })),
      billing({ cause: 'rpd', project: `team-${count}`, from: '10:01' }),
    ];
    const story = await new Story({ projects: manyProjects(count + 1), faults }).until('10:06');
    expect(words(story.alerts.at(-1))).toContain(`Daily request quota used up: team-${count}/`);
  });
});

describe('a reply that must be noticed', () => {
  const paged = (config) =>
    new Story({ projects: shop(PAID, { notify: 'page' }), config, faults: [billing({ until: '11:00' })] });

  it.each([undefined, 'here'])('notifies everyone although threads do not (mention: %s)', async (mention) => {
    const story = await paged({ slack: { channel: 'C0MAIN', mention } }).until('10:35');
    expect(story.slack.messages.map(({ notifies }) => notifies)).toEqual(Array(3).fill([`!${mention ?? 'channel'}`]));
  });

  it('goes to the channel if its thread is locked', async () => {
    const story = await paged().until('10:50');
    story.alerts[0].locked = true;
    await story.until('11:20');
    expect(story.alerts.map(words).filter((text) => /recovered after/i.test(text))).toHaveLength(2);
    expect(story.all('tick').at(-1).undelivered).toBe(0);
  });
});

it('/quota report is answered although Slack refuses its chart with a 500', async () => {
  const story = await new Story({ faults: [billing({ until: '11:00' })] }).until('12:00');
  expect(await story.say('report this week')).toContain('Worst targets');
  expect(story.slack.refusals).toEqual(['server_error']);
});

it('an archived channel does not turn another team’s next overload into a relapse', async () => {
  const faults = ['10', '16'].map((hour) => ({ cause: 'overloaded', from: `${hour}:10`, until: `${hour}:50` }));
  const story = new Story({ projects: { a: { channel: 'C0A', models }, b: { channel: 'C0B', models } }, faults });
  story.slack.closedChannels.set('C0A', 'is_archived');
  await story.until('16:30');
  expect([story.alerts.length, story.replies.length]).toEqual([2, 1]);
});

describe('a channel that refuses a summary', () => {
  const refusing = async (projects, until) => {
    const story = new Story({
      projects,
      faults: [billing({ until })],
    });
    story.slack.closedChannels.set('C0MAIN', 'is_archived');
    await story.until('10:30');
    expect(story.all('tick').at(-1).undelivered).toBeGreaterThan(0);
    return story;
  };

  it('is given up once the config has moved to another', async () => {
    const story = await refusing(manyProjects(8), '99:00');
    story.configure(configOf(manyProjects(8), { slack: { channel: 'C0NEW' } }));
    await story.until('10:40');
    expect(story.all('tick').at(-1).undelivered).toBe(0);
    expect(new Set([...story.all('alert'), ...story.all('update')].flatMap(({ targets }) => targets)).size).toBe(8);
  });

  it('is given up after a week', async () => {
    const story = await refusing(manyProjects(8), '10:20');
    await story.until('11:30');
    const { tick, run } = story;
    story.tick = story.run = async () => undefined;
    await story.until(at('11:30') + 7 * 86_400 * SECOND);
    Object.assign(story, { tick, run });
    const due = await (await story.wait(600)).runtime.store.table.due(Number.MAX_SAFE_INTEGER);
    expect(due.filter(({ pk }) => pk === 'channel' || pk === 'outbox')).toEqual([]);
  });
});
