import { expect, it } from 'vitest';
import { FLASH, LITE, PAID, Story } from '../support/story.ts';

const projects = { checkout: { models: { [FLASH]: PAID, [LITE]: PAID } }, search: { models: { [FLASH]: PAID } } };

it.each(['all 2h deploying', '2h ALL deploying'])(
  'mute %s holds every project’s alerts until it ends',
  async (text) => {
    const story = new Story({ projects, faults: [{ cause: 'billing', from: '10:10', until: '20:00' }] });
    expect(await story.say(`mute ${text}`)).toMatch(/every project is muted.* 12:00 UTC: deploying/);
    expect((await story.until('11:59')).slack.messages).toEqual([]);
    expect((await story.until('12:02')).alerts).toHaveLength(2);
  },
);

it('a mute of all can be ended for one project, or for all', async () => {
  const story = new Story({ projects });
  await story.ask('mute all 2h');
  expect(await story.say('unmute search')).toContain('Unmuted search.');
  expect(await story.say('unmute all')).toContain('Unmuted checkout.');
});
