import { describe, expect, it } from 'vitest';
import { reportMessage } from '../../functions/report/formats/slack.ts';
import { readReport } from '../../functions/report/report.io.ts';
import { sandboxToken } from '../../infra/sandbox/world.ts';
import { refusal } from '../support/replies.ts';
import { at, FLASH, FREE, LITE, PAID, Story, shop, words } from '../support/story.ts';

const ok = (count) => ({ status: 200, count });
const refused = (cause, count = 1) => ({ ...refusal(cause), count });

async function everyMinute(story, minutes, reports) {
  for (let minute = 0; minute < minutes; minute++) {
    await story.observe(reports);
    await story.wait(60);
  }
}

describe('observations', () => {
  it('need the project’s own token', async () => {
    const story = new Story({ projects: { ...shop(), other: { models: { [FLASH]: PAID } } } });
    for (const token of ['', 'wrong', sandboxToken('other')])
      expect((await story.observe(refused('rpd'), token)).status).toBe(401);
    expect((await story.observe([ok(1), { ...refused('rpd'), project: 'other' }])).status).toBe(401);
    expect((await story.app.request(`/v1/gate/shop/${FLASH}`)).status).toBe(401);
    story.secrets.delete('QUOTA_CANARY_TOKEN_SHOP');
    expect((await story.observe(refused('rpd'))).status).toBe(401);
    expect(story.alerts).toEqual([]);
  });

  it.each([
    [{ ...ok(1), model: 'gemini-9' }, 404, 'no watched model'],
    [Array(101).fill(ok(1)), 413, '101 reports'],
    [{ status: 429, body: 'x'.repeat(270_000) }, 413, '256 KB'],
    [{ status: 'many' }, 400, 'status must be an HTTP status'],
    [{ ...ok(1), at: '2027-01-12 10:00' }, 400, 'with its zone'],
  ])('get a clear refusal (%#)', async (reports, status, reason) => {
    const response = await new Story().observe(reports);
    expect([response.status, (await response.json()).error]).toEqual([status, expect.stringContaining(reason)]);
  });

  it('put a free project’s daily 429 in Slack at once, with no probe, and its end too', async () => {
    const story = await new Story({ projects: shop(FREE) }).until('11:00');
    expect((await story.observe(refusal('rpd', { rpd: 20 }))).status).toBe(202);
    expect(words(story.alerts[0])).toMatch(/An application reported it[\s\S]*Wed 13 Jan, 08:00/);
    await story.until('11:30');
    await story.observe(ok(1));
    expect(story.all('resolved')).toHaveLength(1);
    expect(story.probes('11:00')).toEqual([]);
  });

  it('make one alert and few writes of a flood', async () => {
    const story = await new Story().until('10:01');
    const { table } = story.runtime.store;
    const put = table.put.bind(table);
    let writes = 0;
    table.put = (...row) => ++writes && put(...row);
    for (let request = 0; request < 500; request++)
      await (await story.wait(0.05)).observe(Array(20).fill(refused('billing')));
    expect(story.slack.messages).toHaveLength(1);
    expect(writes).toBeLessThan(40);
  });

  it('raise nothing for a small share of 503s, or for an application’s own mistakes', async () => {
    const story = new Story({ projects: shop(FREE) });
    await everyMinute(story, 30, [ok(97), refused('overloaded', 3), refused('bad_request', 50), refused('tool_quota')]);
    expect(story.slack.messages).toEqual([]);
  });

  it('keep a TPM incident open while probes pass, until the application passes too', async () => {
    const story = await new Story().until('10:00:40');
    await everyMinute(story, 30, [ok(50), refused('tpm', 30)]);
    expect(story.all('alert')).toMatchObject([{ cause: 'tpm' }]);
    expect(story.probes('10:05').length).toBeGreaterThan(5);
    expect(story.all('resolved')).toEqual([]);
    await everyMinute(story, 6, ok(50));
    expect(story.all('resolved')).toHaveLength(1);
  });

  it('leak no key and ping nobody', async () => {
    const story = new Story();
    const message =
      'Your prepayment credits are depleted. <!channel> sandbox-key-shop AIzaSyD0000000000000000000000000000000';
    await story.observe({ status: 402, body: JSON.stringify({ error: { code: 402, message } }) });
    const kept = JSON.stringify([story.slack.messages, [...(await story.runtime.store.scopes.all())], story.events]);
    expect(kept).toContain('depleted');
    expect(kept).not.toMatch(/sandbox-key|AIza/);
    expect(JSON.stringify(story.slack.messages)).not.toContain('<!channel>');
  });

  it('warn once, before the daily quota is gone, and give the report a lower bound', async () => {
    const story = new Story();
    await everyMinute(story, 190, ok(50));
    expect(story.slack.messages.map(words)).toEqual([
      expect.stringMatching(
        /out at about Tue 12 Jan, 13:(1[5-9]|2[0-4]) UTC.*\n\d+ an hour would last until the reset[\s\S]*lower bound/,
      ),
    ]);
    expect(story.slack.messages[0].at).toBeLessThan(at('12:00'));
    expect(JSON.stringify(reportMessage(await readReport(story.runtime, 'this')))).toMatch(
      /at least 9,500 of 10,000.*lower bound/,
    );
  });
});

describe('the gate', () => {
  const during = (cause, more) => new Story({ faults: [{ cause, from: '10:10', until: '32:00' }], ...more });

  it('pauses for a daily limit, then shares out the ramp that Slack shows, then opens', async () => {
    const story = during('rpd');
    expect(await story.gate()).toEqual({ state: 'open', cause: null, retryAt: null, maxRpm: null, clientRpm: null });
    for (const time of ['10:15', '15:00', '31:59']) {
      expect(await (await story.until(time)).gate()).toMatchObject({
        state: 'paused',
        cause: 'rpd',
        retryAt: '2027-01-13T08:00:00.000Z',
        maxRpm: 0,
      });
    }
    await story.until('32:02:30');
    for (const client of ['a', 'b', 'c']) await story.gate(client);
    expect(await story.gate('d')).toMatchObject({ state: 'ramping', maxRpm: 3, clientRpm: 0.75 });
    expect(words(story.alerts[0])).toContain('step 2 of 4: 3 requests');
    expect((await (await story.until('32:09')).gate()).state).toBe('open');
  });

  it.each(['auth', 'permission', 'region', 'bad_request', 'unreachable'])(
    'stays open when the monitor itself meets %s',
    async (cause) => {
      const story = await during(cause).until('10:30');
      expect([story.alerts.length, (await story.gate()).state]).toEqual([1, 'open']);
    },
  );

  it('slows for a 503 spell, and never stops', async () => {
    const story = await during('overloaded').until('10:30');
    await everyMinute(story, 3, refused('overloaded', 100));
    const gate = await story.gate();
    expect(gate.state).toBe('ramping');
    expect(gate.maxRpm).toBeGreaterThan(0);
  });

  it('opens when its evidence is 35 minutes old', async () => {
    const story = await during('billing').until('10:30');
    expect((await story.gate()).state).toBe('paused');
    story.tick = story.run = async () => undefined;
    expect((await (await story.until('11:06')).gate()).state).toBe('open');
  });

  it('admits one request a minute as the probe where the monitor has no budget', async () => {
    const story = await new Story({ projects: shop(FREE) }).until('11:00');
    await story.observe(refused('billing'));
    expect(await story.gate()).toMatchObject({ state: 'paused', maxRpm: 1, clientRpm: 1 });
  });
});

it('a sudden 503 spell after a busy minute is alerted within 70 s, and its share is counted in full', async () => {
  const story = await new Story({ projects: shop(FREE) }).until('10:00:50');
  await story.observe(ok(5000));
  await story.until('10:01');
  for (let second = 0; second < 70; second++)
    await (await story.wait(1)).observe(second % 3 === 0 ? ok(1) : refused('overloaded', 5));
  expect(story.all('alert')).toMatchObject([{ cause: 'overloaded' }]);
  expect((await story.gate()).maxRpm).toBeLessThan(30);
});

describe('one application among many', () => {
  it('with another project’s spent key neither stops the rest nor cuts the budget', async () => {
    const story = await new Story().until('10:05');
    const states = [];
    for (let round = 0; round < 180; round++) {
      await story.observe(refusal('rpd', { rpd: 20 }));
      if ((await story.gate()).state !== 'paused') await story.observe(ok(30));
      states.push((await (await story.wait(10)).gate()).state);
    }
    expect(states.slice(12)).not.toContain('paused');
    expect(story.slack.messages.length).toBeLessThanOrEqual(4);
    expect(await story.say('status')).toContain('/500 probes left');
  });

  it('with a dead key is not called recovered because the monitor’s key works', async () => {
    const story = new Story();
    for (let run = 0; run < 12; run++) await (await story.wait(600)).observe(refused('auth'));
    expect([story.slack.messages.length, (await story.gate()).state]).toEqual([1, 'open']);
  });

  it('raises nothing with a report that a reset or a probe has overtaken, or a firewall’s 403', async () => {
    const story = await new Story({ start: '07:40' }).until('08:20');
    await story.observe([
      { ...refused('rpd'), at: '2027-01-12T07:50:00Z' },
      { ...refused('billing'), at: '2027-01-12T08:05:00Z' },
    ]);
    await story.observe({ status: 403, body: '<html>Blocked</html>' });
    expect(story.slack.messages).toEqual([]);
  });

  it('is heard although a success sent just after arrived first', async () => {
    const story = await new Story({ projects: shop(FREE) }).until('11:00');
    await story.observe(ok(1));
    await story.observe({ ...refused('rpd'), at: '2027-01-12T10:59:59Z' });
    expect(story.alerts).toHaveLength(1);
  });
});

it('the gate only slows for 429s that name nothing, and pauses every model for billing', async () => {
  const story = await new Story({ projects: { shop: { models: { [FLASH]: PAID, [LITE]: PAID } } } }).until('10:00:20');
  await everyMinute(story, 5, [ok(340), refused('unknown_429', 60)]);
  await story.observe([ok(100), refused('unknown_429', 20)]);
  expect(await story.gate()).toMatchObject({ state: 'ramping', maxRpm: 800 });
  await story.observe({ ...refused('billing'), model: LITE });
  expect(await story.gate()).toMatchObject({ state: 'paused', cause: 'billing' });
});

it('a stray worker’s billing refusals do not keep a healthy fleet paused', async () => {
  const story = await new Story().until('10:05');
  const states = [];
  for (let minute = 0; minute < 60; minute++) {
    await story.observe(refused('billing'));
    states.push((await (await story.wait(30)).gate()).state);
    if (states.at(-1) !== 'paused') await story.observe(ok(5));
    await story.wait(30);
  }
  expect(states).not.toContain('paused');
  expect(story.slack.messages).toHaveLength(2);
});

it('an application’s dead key does not displace a billing fault', async () => {
  const story = await new Story({ faults: [{ cause: 'billing', from: '10:00', until: '99:00' }] }).until('10:05');
  await everyMinute(story, 30, refused('auth'));
  expect([story.slack.messages.length, (await story.gate()).cause]).toEqual([1, 'billing']);
});

it.each(['billing', 'spend_window', 'rpd'])(
  'a reported %s is checked by one probe, even if the monitor’s own key is dead',
  async (cause) => {
    const story = await new Story({ faults: [{ cause: 'auth', from: '10:05', until: '99:00' }] }).until('10:05');
    for (let round = 0; round < 40; round++) {
      await story.observe(refused(cause));
      await story.wait(15);
    }
    // Ten minutes hold four routine probes.
    expect(story.probes('10:05').length).toBeLessThanOrEqual(5);
  },
);

it('the gate pauses every model for a project’s spend limit, also where it has a billing account', async () => {
  const story = await new Story({
    projects: { shop: { billingAccount: 'main', models: { [FLASH]: PAID, [LITE]: PAID } } },
  }).until('10:00:20');
  await story.observe({ ...refused('spend_window'), model: LITE });
  expect(await story.gate()).toMatchObject({ state: 'paused', cause: 'spend_window' });
});

it.each([
  [780, 'ramping'],
  [100, 'open'],
])('35 minutes after a per-minute limit, with %i requests a minute reported, the gate is %s', async (count, state) => {
  const story = await new Story({ faults: [{ cause: 'rpm', from: '10:00', until: '10:06' }] }).until('10:07');
  while (story.clock.now() < at('10:43')) {
    await story.observe({ status: 200, count });
    await story.wait(60);
  }
  expect((await story.gate()).state).toBe(state);
});
