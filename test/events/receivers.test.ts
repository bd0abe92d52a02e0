import { describe, expect, it } from 'vitest';
import { withReceivers } from '../support/receivers.ts';
import { at, configOf, FLASH, MONITOR, manyProjects, PAID, Story, shop } from '../support/story.ts';
import { cloudStory, steady } from '../support/usage.ts';

const paged = (more) => shop(PAID, { notify: 'page', ...more });
const billing = (from, until) => ({ cause: 'billing', from, until });
const storyOf = (options) =>
  withReceivers(new Story({ projects: paged(), faults: [billing('10:10', '10:40')], ...options }));
const DOWN = { status: 503, body: {} };

it('PagerDuty, the webhook and the SNS topic each hear an opening and its recovery', async () => {
  const story = await storyOf({ projects: paged({ runbook: 'https://wiki.example/a' }) }).until('11:00');
  const { pagerDuty, webhook, pages } = story;
  const links = [
    { href: 'https://wiki.example/a', text: 'Runbook' },
    { href: `${MONITOR}/targets/shop/${FLASH}`, text: 'Dashboard' },
  ];
  expect(pagerDuty.events).toMatchObject([
    { payload: { summary: 'Billing problem: shop', class: 'billing' }, links },
    { event_action: 'resolve' },
  ]);
  expect(pagerDuty.open.size).toBe(0);
  expect(webhook.events).toMatchObject([
    {
      type: 'incident.opened',
      at: story.alerts[0].at,
      data: { cause: 'billing', targets: [`shop/${FLASH}`], muted: false, links },
    },
    { type: 'incident.recovered', data: { incident: webhook.events[0].data.incident } },
  ]);
  expect(pages.map(({ state }) => state)).toEqual(['opened', 'recovered']);
});

describe.each(['pagerDuty', 'webhook'])('while %s is down', (down) => {
  it('the others are told at once, and it is told everything afterwards, in order', async () => {
    const faults = [billing('10:10', '10:40'), billing('12:00', '12:30')];
    const [story, healthy] = [storyOf({ faults }), await storyOf({ faults }).until('13:10')];
    story[down].outage = DOWN;
    await story.until('13:00');
    const other = down === 'webhook' ? 'pagerDuty' : 'webhook';
    expect(story[other].events).toEqual(healthy[other].events);
    expect(story.slack.messages.map((message) => message.at)).toEqual(
      healthy.slack.messages.map((message) => message.at),
    );
    expect(story.all('tick').at(-1).undelivered).toBe(1);
    story[down].outage = undefined;
    await story.until('13:10');
    const untimed = ({ events }) => events.map(({ at: _, ...event }) => event);
    expect(untimed(story[down])).toHaveLength(4);
    expect(untimed(story[down])).toEqual(untimed(healthy[down]));
    expect(JSON.stringify(story.events)).not.toMatch(/secret-path|a1b2c3/);
  });
});

it('a Slack that is down holds up neither', async () => {
  const story = storyOf();
  story.slack.closedChannels.set('C0MAIN', 'is_archived');
  await story.until('11:00');
  expect([story.pagerDuty.actions, story.webhook.types.length, story.alerts]).toEqual([['trigger', 'resolve'], 2, []]);
});

it('waits as long as a receiver asks, and follows no redirect', async () => {
  const story = storyOf();
  story.webhook.outage = {
    status: 302,
    body: {},
    headers: { 'retry-after': '600', location: 'https://elsewhere.example' },
  };
  await story.until('10:15');
  story.webhook.outage = undefined;
  await story.until('10:30');
  expect(story.all('failure')).toHaveLength(1);
  expect(story.webhook.events[0].at - story.all('failure')[0].at).toBe(600_000);
});

it('gets 150 pages through PagerDuty’s rate limit', { tags: 'slow' }, async () => {
  const projects = Object.fromEntries(
    Object.entries(manyProjects(150)).map(([name, project]) => [name, { ...project, notify: 'page' }]),
  );
  const { pagerDuty } = await storyOf({ projects, faults: [{ cause: 'rpd', from: '10:00', until: '32:00' }] }).until(
    '10:03',
  );
  expect([pagerDuty.open.size, pagerDuty.events.length, new Set(pagerDuty.refusals)]).toEqual([
    150,
    150,
    new Set(['Request Limit Exceeded']),
  ]);
});

it.each(['channel', 'report'])(
  'a change to "notify: %s" resolves no page, but the recovery still does',
  async (notify) => {
    const story = await storyOf().until('10:20');
    story.configure(configOf(shop(PAID, { notify })));
    await story.until('10:39');
    expect([story.pagerDuty.actions, story.pages.length]).toEqual([['trigger'], 1]);
    await story.until('11:00');
    expect([story.pagerDuty.actions, story.pages.length]).toEqual([['trigger', 'resolve'], 2]);
  },
);

it('a change to "notify: page" just after a recovery wakes nobody', async () => {
  const story = await storyOf({ projects: shop() }).until('10:44');
  expect(story.webhook.types).toEqual(['incident.opened', 'incident.recovered']);
  story.configure(configOf(paged()));
  expect((await story.until('11:00')).pagerDuty.events).toEqual([]);
});

it('taking the project out of the config ends its incident, and so its page', async () => {
  const story = await storyOf().until('10:20');
  story.configure(configOf(manyProjects(1)));
  await story.until('10:25');
  expect(story.pagerDuty.open.size).toBe(0);
  expect(story.webhook.events.map(({ data }) => data.change)).toContain('removed');
});

it('only a paged project pages, and a mute holds back the page but only marks the webhook’s event', async () => {
  expect((await storyOf({ projects: shop() }).until('11:00')).pagerDuty.events).toEqual([]);
  const story = await storyOf().until('10:05');
  await story.ask('mute shop 2h');
  await story.until('13:00');
  expect([story.pagerDuty.events, story.webhook.events.map(({ data }) => data.muted)]).toEqual([[], [true, true]]);
});

it('the webhook hears a change of cause, and a spread', async () => {
  const faults = [
    { cause: 'overloaded', project: 'team-0', from: '10:10', until: '11:00' },
    { cause: 'overloaded', project: 'team-1', from: '10:30', until: '11:00' },
    { cause: 'server_error', from: '11:00', until: '12:00' },
  ];
  const { webhook } = await storyOf({ projects: manyProjects(2), faults }).until('11:50');
  expect(webhook.events.map(({ type, data }) => [type, data.change, data.cause, data.targets.length])).toEqual([
    ['incident.opened', null, 'overloaded', 1],
    ['incident.changed', 'spread', 'overloaded', 2],
    ['incident.changed', 'cause', 'server_error', 2],
  ]);
});

it.each([['up'], ['down']])('the webhook hears a warning once, ahead of the opening, with Slack %s', async (slack) => {
  const story = withReceivers(
    cloudStory({ start: '20:00', traffic: [steady(4), { from: '20:10', until: '23:00', perMinute: 90 }] }),
  );
  if (slack === 'down') story.slack.closedChannels.set('C0MAIN', 'is_archived');
  await story.until('22:00');
  expect(story.webhook.events).toMatchObject([
    { type: 'quota.warning', data: { rpd: 10_000, source: 'google' } },
    { type: 'incident.opened' },
  ]);
  expect(Math.abs(Date.parse(story.webhook.events[0].data.runsOutAt) - at('21:25'))).toBeLessThan(10 * 60_000);
});

it('a receiver that is turned off leaves nothing stuck', async () => {
  const story = storyOf();
  story.webhook.outage = DOWN;
  await story.until('10:30');
  story.secrets.delete('WEBHOOK_URL');
  await story.until('10:33');
  expect(story.all('tick').at(-1).undelivered).toBe(0);
});

it('fetches a heartbeat whose address is a secret, and never logs it', async () => {
  const story = new Story({ config: { heartbeatUrl: '$HEARTBEAT_URL' } });
  story.secrets.set('HEARTBEAT_URL', 'https://beat.example/secret-path');
  const [{ fetch }, beats] = [story.runtime, []];
  story.runtime.fetch = (url, init) =>
    url.includes('beat') ? beats.push(url) && Promise.reject(new Error(`No ${url}`)) : fetch(url, init);
  await story.until('10:01');
  expect([beats.length, story.all('failure').map(({ error }) => error)]).toEqual([
    2,
    ['No [redacted]', 'No [redacted]'],
  ]);
});

it.each(['muted', 'down'])('with Slack %s, the webhook still hears a warning end and come back', async (slack) => {
  const jobs = [
    { from: '20:00', until: '20:55', perMinute: 60 },
    { from: '23:30', until: '26:00', perMinute: 60 },
  ];
  const story = await withReceivers(cloudStory({ start: '19:50', traffic: [steady(3), ...jobs] })).until('19:55');
  if (slack === 'muted') await story.ask('mute shop 12h');
  else story.slack.closedChannels.set('C0MAIN', 'is_archived');
  await story.until('25:00');
  expect(story.webhook.types).toEqual(['quota.warning', 'quota.warning_ended', 'quota.warning', 'incident.opened']);
});

it('a webhook that refuses warnings still gets the incidents behind them', async () => {
  const story = withReceivers(
    cloudStory({ start: '20:00', traffic: [steady(4), { from: '20:10', until: '23:00', perMinute: 90 }] }),
  );
  const { fetch } = story.runtime;
  story.runtime.fetch = async (url, init) =>
    init.body?.includes('quota.warning') ? new Response('', { status: 422 }) : fetch(url, init);
  expect((await story.until('22:00')).webhook.types).toEqual(['incident.opened']);
});

it('receivers that are turned on during a relapse hear that it is open, and nothing stale', async () => {
  const story = await new Story({
    projects: paged(),
    faults: [billing('10:10', '10:30'), billing('10:45', '12:00')],
  }).until('11:00');
  withReceivers(story).configure(configOf(paged(), { timezone: 'Europe/Berlin' }));
  await story.until('11:05');
  expect([story.pagerDuty.actions, story.webhook.types, story.pages.length]).toEqual([
    ['trigger'],
    ['incident.opened'],
    3,
  ]);
});
