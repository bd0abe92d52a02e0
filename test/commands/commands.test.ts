import { describe, expect, it } from 'vitest';
import { MINUTE } from '../../functions/common/time.ts';
import { sign } from '../../functions/http/signature.ts';
import { refusal } from '../support/replies.ts';
import { at, FLASH, FREE, LITE, manyProjects, PAID, Story, shop, slackHeaders, words } from '../support/story.ts';

const projects = {
  checkout: { models: { [FLASH]: { ...PAID, tpm: 2_000_000 }, [LITE]: PAID } },
  search: { models: { [FLASH]: PAID } },
};
const daily = { cause: 'rpd', project: 'search', from: '10:10', until: '32:00' };
const billing = { cause: 'billing', from: '10:10', until: '99:00' };

describe('a request to /slack', () => {
  const body = 'command=%2Fquota&text=check&user_id=U1&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2F1';
  const send = async (story, headers, text = body) => {
    const response = await story.app.request('/slack', { method: 'POST', body: text, headers });
    await story.wait(1);
    return response.status;
  };

  it('is signed as Slack documents', () => {
    expect(sign('example-signing-secret', '1800000000', 'command=%2Fdemo&text=status+all')).toBe(
      'v0=b7aae7e4b61939b7320e224dd5716e4f1d4c2e2e066a7c5088a2f3439da5787c',
    );
  });

  it.each([
    ['missing', () => ({})],
    ['wrong', (now) => slackHeaders(body, now, 'another secret')],
    ['stale', (now) => slackHeaders(body, now - 301_000)],
    ['future', (now) => slackHeaders(body, now + 302_000)],
    ['borrowed', (now) => slackHeaders(`${body}2`, now)],
  ])('with a %s signature gets 401 and does nothing', async (_, headersAt) => {
    const story = await new Story().until('10:02');
    expect(await send(story, headersAt(story.clock.now()))).toBe(401);
    expect([story.probes('10:02'), story.slack.answers]).toEqual([[], []]);
  });

  it('gets 401 while no signing secret is set', async () => {
    const story = new Story();
    story.secrets.set('SLACK_SIGNING_SECRET', '');
    expect(await send(story, slackHeaders(body, story.clock.now(), ''))).toBe(401);
  });

  it('is refused over 256 KB', async () => {
    const story = new Story();
    const large = `${body}&more=${'x'.repeat(256 * 1024)}`;
    expect(await send(story, slackHeaders(large, story.clock.now()), large)).toBe(413);
  });

  it('acts once when it is delivered twice', async () => {
    const story = await new Story().until('10:02');
    for (const _ of [1, 2]) expect(await send(story, slackHeaders(body, story.clock.now()))).toBe(200);
    expect(story.slack.answers).toHaveLength(1);
  });

  it.each([
    'https://hooks.slack.com.example.org/x',
    'http://hooks.slack.com/x',
    'https://hooks.slack.com@example.org/',
  ])('is not answered at %s', async (url) => {
    const story = await new Story().until('10:02');
    const fetched = [];
    story.runtime.fetch = async (to) => fetched.push(to);
    const response = await story.post({ command: '/quota', text: 'status', response_url: url });
    await story.wait(1);
    expect([(await response.json()).text, fetched]).toEqual([expect.stringContaining('nothing was done'), []]);
  });

  it('is acknowledged before any work, and a later failure is told', async () => {
    const story = await new Story().until('10:02');
    story.runtime.store.table.query = () => {
      throw new Error('Throughput exceeded');
    };
    expect((await story.post({ command: '/quota', text: '', response_url: story.responseUrl() })).status).toBe(200);
    expect(story.slack.answers).toEqual([]);
    expect((await story.wait(0)).slack.answers.map(words)).toEqual([
      expect.stringMatching(/could not finish.*Throughput/),
    ]);
  });
});

describe('status', () => {
  it('puts trouble first, with age and recovery, and spends nothing', async () => {
    const story = await new Story({ projects, faults: [daily] }).until('10:30:10');
    const lines = (await story.say('')).split('\n');
    expect(lines[0]).toBe('3 targets: 1 failing, 2 passing.');
    expect(lines[1]).toMatch(
      /search\/gemini-3.8-flash daily quota, seen \d+ min ago · expected back Wed 13 Jan, 08:00 UTC$/,
    );
    expect(story.probes('10:30:10')).toEqual([]);
    expect(await story.say('status lite')).toContain('1 target:');
  });

  it('stays short with 500 targets', async () => {
    const story = await new Story({
      projects: manyProjects(500),
      faults: [{ ...daily, project: 'team-321', from: '10:00' }],
    }).until('10:00:30');
    const lines = (await story.say('status')).split('\n');
    expect(lines[1]).toContain('team-321');
    expect(lines).toHaveLength(32);
    expect(lines.at(-1)).toContain('Not shown: 470 passing');
  });

  it('never calls an old pass healthy', async () => {
    const story = await new Story({ projects: shop(FREE) }).until('15:00');
    expect(await story.say('')).toContain('last passed 5 h ago; not known since');
  });
});

describe('check', () => {
  it('costs one probe when ten people ask, and feeds the incident logic', async () => {
    const story = await new Story({
      projects: shop({ rpd: 400, rpm: 100 }),
      faults: [{ ...daily, project: 'shop' }],
    }).until('10:11');
    await Promise.all(
      Array.from({ length: 10 }, () =>
        story.post({ command: '/quota', text: 'check shop', response_url: story.responseUrl() }),
      ),
    );
    await story.wait(30);
    await story.ask('check');
    expect(story.probes('10:11')).toHaveLength(1);
    expect(story.slack.answers.map(words)).toEqual(
      Array(11).fill(expect.stringMatching(/Daily request quota[\s\S]*08:00 UTC[\s\S]*Ramp/)),
    );
    expect(story.alerts).toHaveLength(1);
  });

  it('offers to spend one anyway once the budget is gone', async () => {
    const story = await new Story({ projects: shop(FREE) }).until('10:30');
    const offer = await story.ask('check');
    expect(words(offer)).toMatch(/passed 30 min ago[\s\S]*1 of the project’s 20 requests a day/);
    expect(story.probes()).toHaveLength(1);
    expect(words(await story.click(offer, 'Spend one'))).toContain('Probed just now');
    expect(story.probes()).toHaveLength(2);
  });
});

describe('names', () => {
  it.each([
    'checkout lite',
    'LITE Checkout',
    `checkout/${LITE}`,
    '3.5',
    `models/${LITE}`,
    `<http://${LITE}|${LITE}>`,
    `\`${LITE}\``,
  ])('%s means one target', async (name) => {
    expect(await new Story({ projects }).say(`ramp ${name}`)).toContain(`Ramp for checkout/${LITE}`);
  });

  it('get the candidates when ambiguous or unknown', async () => {
    const story = new Story({ projects });
    expect(await story.say('ramp 3.8')).toContain(`2 targets: checkout/${FLASH} and search/${FLASH}`);
    expect(await story.say('history serch')).toContain(`The nearest names are search/${FLASH}`);
    expect(await story.say('stauts')).toMatch(/stauts is not a command[\s\S]*\/quota status/);
  });
});

it('explains a pasted error privately, and stores nothing', async () => {
  const story = new Story();
  story.runtime.queue.send = story.runtime.store.table.put = () => expect.unreachable();
  const pasted = refusal('tpm').body.replaceAll('"', '“').slice(0, 570);
  const answer = await story.ask.call(
    Object.assign(story, { wait: () => undefined }),
    `explain \`\`\`ClientError: 429 RESOURCE_EXHAUSTED. ${pasted}\`\`\``,
  );
  expect(answer.response_type).toBe('ephemeral');
  expect(words(answer)).toMatch(/Tokens-per-minute limit[\s\S]*2,000,000 input tokens a minute[\s\S]*Trim history/);
});

it('gives a ramp for a request size, a history, and evidence for support', async () => {
  const story = await new Story({
    projects,
    faults: [{ cause: 'permission', project: 'search', from: '10:10', until: '10:40' }],
  }).until('12:00');
  expect(await story.say('ramp checkout 3.8 20,000')).toContain('20 → 40 → 60 → 80 requests a minute');
  expect(await story.say('history search')).toMatch(
    /1 outage in 30 days\n• Tue 12 Jan, 10:1\d UTC: permission, \d\d min/,
  );
  const evidence = await story.say('evidence search');
  expect(evidence).toMatch(
    /Project: search[\s\S]*:generateContent[\s\S]*2027-01-12T10:3.*Z {2}HTTP 403 {2}request id[\s\S]*has been suspended[\s\S]*curl.*[\s\S]*\$GEMINI_API_KEY/,
  );
  expect(evidence).not.toContain('sandbox-key');
});

describe('a mute', () => {
  it.each([
    ['2h', '12:00'],
    ['90 min', '11:30'],
    ['1 day', '34:00'],
    ['for 1h30m deploying', '11:30'],
  ])('of "%s" holds the alert until it ends, while probing goes on', async (text, end) => {
    const story = new Story({ faults: [billing] });
    expect(await story.say(`mute shop ${text}`)).toContain('muted by @U0ASKER until');
    await story.until(at(end) - 1000);
    expect(story.slack.messages).toEqual([]);
    expect(story.probes('10:30').length).toBeGreaterThan(10);
    expect((await story.until(at(end) + MINUTE)).alerts).toHaveLength(1);
  });

  it('must have an end, and can be ended early', async () => {
    const story = new Story({ faults: [billing] });
    expect(await story.say('mute shop')).toContain('say how long');
    await story.ask('mute shop 5h');
    expect(await (await story.until('10:30')).say('status')).toContain('muted by');
    await story.ask('unmute shop');
    expect(story.alerts).toHaveLength(1);
  });

  it('from the button shows who set it, and its end is told in the thread', async () => {
    const story = await new Story({ faults: [billing] }).until('10:30');
    await story.click(story.alerts[0], 'Mute');
    expect(words(story.alerts[0])).toContain('Muted by @U0CLICKER until Tue 12 Jan, 12:30');
    expect((await story.until('12:31')).replies.map(words)).toEqual([expect.stringContaining('The mute has ended')]);
  });
});

describe('who is told', () => {
  const limit = { ...daily, project: 'shop', until: '12:00' };

  it('channel mentions nobody for a fault that waiting mends', async () => {
    const story = await new Story({ faults: [limit] }).until('11:30');
    expect(story.slack.messages).toHaveLength(1);
    expect(JSON.stringify(story.slack.messages)).not.toContain('S0ONCALL');
    expect(story.pages).toEqual([]);
  });

  it('page mentions each 15 minutes until someone acknowledges, and publishes both ends', async () => {
    const story = await new Story({ projects: shop(PAID, { notify: 'page' }), faults: [limit] }).until('10:50');
    expect(story.slack.messages.map(({ text }) => text)).toEqual(
      Array(3).fill(expect.stringContaining('<!subteam^S0ONCALL>')),
    );
    await story.click(story.alerts[0], 'Acknowledge');
    await story.until('11:59');
    expect(story.slack.messages).toHaveLength(3);
    expect(words(story.alerts[0])).toContain('Acknowledged by @U0CLICKER');
    expect(words(await story.click(story.alerts[0], 'Check now'))).toContain('Daily request quota');
    await story.until('13:00');
    expect(story.pages.map(({ state }) => state)).toEqual(['opened', 'recovered']);
  });

  it('report posts no alerts', async () => {
    const story = await new Story({ projects: shop(PAID, { notify: 'report' }), faults: [billing] }).until('40:00');
    expect(story.slack.messages).toEqual([]);
    expect(await story.say('')).toContain('billing');
  });
});

it.each([
  ['search 2h 503s', /search is muted.* 12:00 UTC: 503s/],
  ['search 1,440 min', /Wed 13 Jan, 10:00/],
  ['search 1 hour and 30 minutes', /11:30/],
  ['2h checkout lite deploying', /checkout\/gemini-3.5-flash-lite is muted.*12:00 UTC: deploying/],
  [`${FLASH} 1h`, /🔕 gemini-3.8-flash is muted/],
])('mute %s is understood', async (text, answer) => {
  expect(await new Story({ projects }).say(`mute ${text}`)).toMatch(answer);
});

it('checks, forced or not, leave routine probes for the rest of the day', async () => {
  const story = new Story({ projects: shop({ rpd: 400, rpm: 100 }), faults: [{ ...billing, from: '12:00' }] });
  let answer;
  for (let asked = 0; asked < 25; asked++) answer = await (await story.wait(61)).ask('check');
  for (let forced = 0; forced < 10; forced++) await (await story.wait(61)).click(answer, 'Spend one');
  expect((await story.until('18:00')).all('alert')).toHaveLength(1);
});
