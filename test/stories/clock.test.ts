import { describe, expect, it } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../functions/common/time.ts';
import { at, FREE, Story, shop } from '../support/story.ts';

/** A story that runs rightly until `time`, then for ten minutes with a clock that is fast, and then rightly again. */
async function corrected({ time = '12:00', fastMs, ...options }) {
  const before = await new Story({ start: '08:00', ...options }).until(time);
  const { table } = before.runtime.store;
  const fast = await new Story({ ...options, table, start: at(time) + fastMs }).wait(600);
  const story = new Story({ ...options, table, start: at(time) + 10 * MINUTE });
  story.slack.messages.push(...before.slack.messages, ...fast.slack.messages);
  return { story, sent: () => before.probes().length + fast.probes().length + story.probes(0, '32:00').length };
}

const health = async (story) => (await story.app.request('/healthz')).status;

describe.each([2 * HOUR, 3 * DAY, 365 * DAY])('after the clock was %i ms fast', (fastMs) => {
  it('probes, checks and alerts go on at once', async () => {
    const { story } = await corrected({ fastMs, faults: [{ cause: 'billing', from: '12:11', until: '13:00' }] });
    expect(await health(story)).toBe(503);
    await story.until('12:16');
    expect([story.all('alert').length, await health(story)]).toEqual([1, 200]);
    expect(await story.say('check')).toContain('Billing problem');
    expect((await story.until('13:10')).all('resolved')).toHaveLength(1);
  });

  it('an incident that was open still ends', async () => {
    const { story } = await corrected({
      fastMs,
      faults: [
        { cause: 'overloaded', from: '11:00', until: '12:30' },
        { cause: 'overloaded', from: at('11:00') + fastMs, until: at('13:00') + fastMs },
      ],
    });
    await story.until('12:45');
    expect([story.all('alert'), story.all('resolved').length]).toEqual([[], 1]);
  });

  it.each([
    [shop(), '31:00', 500],
    [shop(FREE), '12:00', 2],
  ])('the day’s budget is not reopened, and the next day has its own (%#)', async (projects, time, most) => {
    const { story, sent } = await corrected({ fastMs, projects, time });
    await story.until('55:00');
    expect(sent()).toBeLessThanOrEqual(most);
    expect(story.probes('32:00').length).toBeGreaterThanOrEqual(Math.floor(0.9 * most));
  });
});

it('health fails, and the heartbeat stops, while probes that are due are not sent', async () => {
  const story = await new Story().until('10:10');
  const run = story.run.bind(story);
  story.run = async (queued) => (queued.job.kind === 'probe' ? undefined : run(queued));
  await story.until('10:20');
  expect([await health(story), story.all('tick').at(-1).unsentProbes]).toEqual([503, 1]);
  expect(await story.say('status')).toContain('probes of 1 target are overdue');
  delete story.run;
  expect(await health(await story.until('10:23'))).toBe(200);
});
