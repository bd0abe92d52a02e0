import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect } from 'vitest';
import { quotaDay } from '../../functions/providers/developer-api/calendar.ts';
import { eventually, it } from '../support/desk.ts';
import { refusal } from '../support/replies.ts';
import { FLASH, FREE, shop, slackHeaders, words } from '../support/story.ts';

async function startRun(desk) {
  const run = desk.start(['run', '--port', '0']);
  await eventually(() => run.out + run.err).toMatch(/127.0.0.1:\d+/);
  return Object.assign(run, { url: /http:\S+\d/.exec(run.out)[0] });
}

/** The answer comes after all that a start has queued. */
async function ask(run, world, text) {
  const url = `${world.slackUrl}/commands/${Math.random()}`;
  const body = new URLSearchParams({ command: '/quota', text, user_id: 'U1', response_url: url }).toString();
  expect(
    (await fetch(`${run.url}/slack`, { method: 'POST', body, headers: slackHeaders(body, Date.now()) })).status,
  ).toBe(200);
  const answer = () => world.slack.answers.find((one) => one.url === url);
  await eventually(answer).toBeDefined();
  return words(answer());
}

describe('run', () => {
  it('posts one alert for a daily 429, and no second after a restart', async ({ desk }) => {
    const world = await desk.connect(shop(), [{ cause: 'rpd' }]);
    const first = await startRun(desk);
    await eventually(() => world.slack.messages.length).toBe(1);
    expect(JSON.stringify(world.slack.messages[0].blocks)).toContain(`<!date^${quotaDay(Date.now()).until / 1000}^`);
    expect(words(world.slack.messages[0])).toContain('1.6 → 3 → 4 → 6 requests a minute');
    expect(first.out).toContain('/quota and buttons are taken at /slack');
    for (const path of ['/healthz', '//healthz']) expect((await fetch(first.url + path)).status).toBe(200);

    expect(await desk.run(['run', '--port', '0'])).toMatchObject({
      code: 2,
      err: expect.stringContaining('already running'),
    });
    expect(await desk.json(['status'])).toMatchObject([{ state: 'failing', cause: 'rpd' }]);
    expect((await first.stop()).code).toBe(0);

    const second = await startRun(desk);
    expect(await ask(second, world, 'status')).toContain('daily quota');
    await second.stop();
    expect([world.slack.messages.length, world.requests.length]).toEqual([1, 1]);
    expect(await desk.json(['report', 'this', 'week'])).toMatchObject({ targets: [{ incidents: 1, probes: 1 }] });
    expect((await desk.run(['report', '--html', 'this', 'week'])).out).toContain('The daily quota ran out');
    expect((await desk.run(['export', 'incidents'])).out).toMatch(
      /^from,until,.*\n20.*Z,,,shop,gemini-3.8-flash,rpd,stated/,
    );
  });

  it('after kill -9 sends what was pending, and has not forgotten the budget', async ({ desk }) => {
    const world = await desk.connect(shop(FREE), [{ cause: 'billing' }]);
    world.slack.closedChannels.set('C0MAIN', 'service_unavailable');
    const first = await startRun(desk);
    await eventually(() => first.err).toContain('service_unavailable');
    await first.stop('SIGKILL');
    world.slack.closedChannels.clear();
    const second = await startRun(desk);
    await eventually(() => world.slack.messages.length).toBe(1);
    expect(await ask(second, world, 'status')).toContain('0/1 probes left');
    expect(world.requests.filter(({ method }) => method === 'POST')).toHaveLength(1);
  });

  it('posts once to a Slack that takes 9 s to accept', async ({ desk }) => {
    const world = await desk.connect(shop(), [{ cause: 'rpd' }]);
    const { handle } = world.slack;
    Object.assign(world.slack, { handle: (...request) => sleep(9000, handle(...request)) });
    const run = await startRun(desk);
    await eventually(() => run.err).toContain('Posted an alert');
    expect([world.slack.messages.length, run.err.includes('Could not finish')]).toEqual([1, false]);
  });

  it('leaks no echoed key, pings nobody, and exports no formula', async ({ desk }) => {
    const world = await desk.connect(shop());
    const message = "Consumer 'sandbox-key-shop' has been suspended. <!channel> @here";
    world.gemini = () => ({
      status: 403,
      body: { error: { code: 403, message } },
      headers: { 'x-request-id': '=1+1' },
    });
    const run = await startRun(desk);
    await eventually(() => world.slack.messages.length).toBe(1);
    await ask(run, world, 'evidence shop');
    await run.stop();
    const { out: csv } = await desk.run(['export', 'probes']);
    const table = join(desk.folder, '.quota-canary', 'table');
    const inSlack = JSON.stringify([world.slack.messages, world.slack.answers]);
    for (const text of [
      inSlack,
      csv,
      readdirSync(table)
        .map((name) => readFileSync(join(table, name), 'latin1'))
        .join(),
    ]) {
      expect(text).toContain('suspended');
      expect(text).not.toContain('sandbox-key');
    }
    expect(run.out + run.err).not.toContain('sandbox-key');
    expect(inSlack).not.toMatch(/<!channel>|@here/);
    expect(csv).toContain(",'=1+1,");
  });

  it('shows alerts in the terminal with no Slack token, such as one that an application reports', async ({ desk }) => {
    await desk.connect(shop(FREE));
    desk.write('.env', 'GEMINI_API_KEY=sandbox-key-shop\nQUOTA_CANARY_TOKEN_SHOP=open-sesame');
    const run = await startRun(desk);
    await eventually(async () => (await desk.json(['status']))[0].state).toBe('passing');
    const body = JSON.stringify({ project: 'shop', model: FLASH, ...refusal('rpd', { rpd: 20 }) });
    const response = await fetch(`${run.url}/v1/observations`, {
      method: 'POST',
      body,
      headers: { authorization: 'Bearer open-sesame' },
    });
    expect(response.status).toBe(202);
    await eventually(() => run.out).toContain('Daily request quota used up');
  });
});

it('start with no config says so, and plays the demo', { tags: 'slow' }, async ({ desk }) => {
  const { code, out, err } = await desk.run(['start']);
  expect([code, err]).toEqual([0, '']);
  expect(out).toMatch(
    /no quota-canary.yaml[\s\S]*quota running out[\s\S]*nightly-backfill[\s\S]*Daily request quota[\s\S]*Requests-per-minute limit[\s\S]*Model overloaded[\s\S]*Ramp finished[\s\S]*3 faults, 3 alerts/,
  );
});
