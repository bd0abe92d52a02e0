import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { eventually, it, serving } from '../support/desk.ts';
import { startReceivers } from '../support/receivers.ts';
import { APP_TOKEN, startSocketMode } from '../support/socket-mode.ts';
import { FLASH, LITE, PAID, shop, words } from '../support/story.ts';

it('/quota and buttons come over Socket Mode, act once, and outlast a dropped socket', async ({ desk }) => {
  const world = await desk.connect(shop(), [{ cause: 'rpd' }]);
  const slack = await startSocketMode(desk, world);
  desk.addToEnv(`SLACK_APP_TOKEN=${APP_TOKEN}`);
  const run = await serving(desk, ['run']);
  await eventually(() => [slack.connections, world.slack.messages.length]).toEqual([1, 1]);
  const command = (id, text) => {
    const payload = { command: '/quota', text, user_id: 'U1', response_url: `${world.slackUrl}/commands/${text}` };
    slack.send({ type: 'slash_commands', envelope_id: id, accepts_response_payload: true, payload });
  };
  command('1', 'status');
  command('2', 'status');
  command('3', 'help');
  await eventually(() => [slack.acks.length, world.slack.answers.length]).toEqual([3, 1]);
  expect(words(slack.acks.find((ack) => ack.envelope_id === '3').payload)).toContain('/quota dashboard');

  slack.isDown = true;
  slack.drop();
  await eventually(() => run.err).toContain('Could not finish: Slack’s Socket Mode');
  slack.isDown = false;
  await eventually(() => slack.connections).toBe(2);
  command('4', 'status');
  const button = world.slack.messages[0].blocks.find(({ type }) => type === 'actions').elements[1];
  slack.send({
    type: 'interactive',
    envelope_id: '5',
    payload: { type: 'block_actions', user: { id: 'U2' }, actions: [button] },
  });
  await eventually(() => words(world.slack.messages[0])).toContain('Acknowledged by @U2');
  expect(world.slack.answers.map(words)).toEqual([expect.stringContaining('1 failing')]);

  slack.send({ type: 'disconnect', reason: 'refresh_requested' });
  await eventually(() => slack.connections).toBe(3);
  expect([(await run.stop()).code, (run.out + run.err).includes(APP_TOKEN)]).toEqual([0, false]);
});

it('run takes up an edited config, keeps the old one if that is bad, and outlives SIGHUP', async ({ desk }) => {
  const world = await desk.connect({ shop: { models: { [FLASH]: PAID, [LITE]: PAID } } });
  const whole = readFileSync(join(desk.folder, 'quota-canary.yaml'), 'utf8');
  desk.write('quota-canary.yaml', whole.replace(/,"gemini-3.5[^}]*}/, ''));
  const run = await serving(desk, ['run']);
  const watched = async () => {
    const response = await fetch(`${run.url}/v1/status`, { headers: { authorization: 'Bearer read' } });
    return (await response.json()).map(({ state }) => state);
  };
  desk.addToEnv('QUOTA_CANARY_READ_TOKEN=read');
  desk.write('quota-canary.yaml', whole);
  await eventually(watched).toEqual(['passing', 'passing']);

  desk.write('quota-canary.yaml', whole.replace('rpd', 'rdp'));
  run.child.kill('SIGHUP');
  await eventually(() => world.slack.messages.map(words)).toEqual([
    expect.stringMatching(/was refused[\s\S]*did you mean rpd/),
  ]);
  expect([run.err, await watched()]).toEqual([expect.stringContaining('did you mean rpd'), ['passing', 'passing']]);
  run.child.stdout.destroy();
  run.child.stderr.destroy();
  desk.write('quota-canary.yaml', whole.replace(/,"gemini-3.5[^}]*}/, ''));
  run.child.kill('SIGHUP');
  await eventually(watched).toEqual(['passing']);
  expect((await run.stop()).code).toBe(0);
});

it('while run is still starting, an edit is not lost and SIGHUP does not end it', async ({ desk }) => {
  await desk.connect(shop());
  const whole = readFileSync(join(desk.folder, 'quota-canary.yaml'), 'utf8');
  const { projects, ...rest } = JSON.parse(whole);
  desk.write('quota-canary.yaml', { ...rest, projects: { ...projects, keyless: projects.shop } });
  const run = desk.start(['run', '--port', '0']);
  // The missing key is named once the config has been read, and before the data folder is opened.
  await once(run.child.stderr, 'data');
  desk.write('quota-canary.yaml', whole);
  run.child.kill('SIGHUP');
  await eventually(() => run.err).toContain('now watching 1 target.');
  expect(run.out).toContain('Watching 2 targets');
});

it('run listens where it is told, with its database on loopback, and gives links until a rotation', async ({
  desk,
}) => {
  await desk.connect(shop());
  const run = await serving(desk, ['run', '--host', '127.0.0.2']);
  const { endpoint } = JSON.parse(readFileSync(join(desk.folder, '.quota-canary/holder.json'), 'utf8'));
  expect([run.url, endpoint].map((url) => new URL(url).hostname)).toEqual(['127.0.0.2', '127.0.0.1']);
  await eventually(() => run.out).toContain('Dashboard: ');
  const opens = async (link) => (await fetch(link, { redirect: 'manual' })).status;
  const links = [/Dashboard: (\S+)/.exec(run.out)[1], (await desk.run(['dashboard', 'shop'])).out];
  expect(await Promise.all(links.map(opens))).toEqual([303, 303]);
  links.push((await desk.run(['dashboard', '--rotate'])).out);
  expect(await Promise.all(links.map(opens))).toEqual([401, 401, 303]);
  await run.stop('SIGKILL');
  expect(await desk.run(['dashboard'])).toMatchObject({
    code: 2,
    err: expect.stringContaining('No monitor is running'),
  });
});

it('doctor tries Socket Mode and each receiver, and run then pages', async ({ desk }) => {
  const world = await desk.connect(shop(PAID, { notify: 'page' }), [{ cause: 'rpd' }]);
  await startSocketMode(desk, world);
  const { pagerDuty, webhook, settings } = await startReceivers(desk);
  desk.addToEnv(`${settings}SLACK_APP_TOKEN=${APP_TOKEN}`);
  expect((await desk.run(['doctor'])).out).toMatch(/✓ Socket Mode[\s\S]*– PagerDuty[\s\S]*– Webhook/);
  expect(await desk.run(['doctor', '--test-alert'])).toMatchObject({ code: 0 });
  expect([pagerDuty.actions, pagerDuty.open.size, webhook.types]).toEqual([['trigger', 'resolve'], 0, ['test']]);
  await serving(desk, ['run']);
  await eventually(() => [pagerDuty.open.size, webhook.types]).toEqual([1, ['test', 'incident.opened']]);

  Object.assign(desk.env, {
    SLACK_APP_TOKEN: 'xapp-wrong',
    PAGERDUTY_ROUTING_KEY: 'b'.repeat(32),
    WEBHOOK_SECRET: 'not base64!',
  });
  const { out, code } = await desk.run(['doctor', '--test-alert']);
  expect([code, out]).toEqual([
    1,
    expect.stringMatching(/✗ Socket Mode[\s\S]*✗ PagerDuty: .*400[\s\S]*✗ Webhook[\s\S]*not base64/),
  ]);
  expect(out).not.toMatch(/secret-path|bbbb/);
  expect(await desk.run(['run'])).toMatchObject({
    code: 2,
    err: expect.stringContaining('WEBHOOK_SECRET is not base64'),
  });
});

it('doctor says when its test page is left open, and run says when an edit turns paging off', async ({ desk }) => {
  await desk.connect(shop(PAID, { notify: 'page' }));
  const withoutReceivers = readFileSync(join(desk.folder, '.env'), 'utf8');
  const { pagerDuty, settings } = await startReceivers(desk);
  desk.addToEnv(settings);
  Object.defineProperty(pagerDuty, 'outage', { get: () => pagerDuty.open.size > 0 && { status: 429, body: {} } });
  expect((await desk.run(['doctor', '--test-alert'])).out).toMatch(
    /✗ PagerDuty: .* still open: HTTP 429.\s+Fix: Resolve/,
  );
  const run = await serving(desk, ['run']);
  desk.write('.env', withoutReceivers);
  run.child.kill('SIGHUP');
  await eventually(() => run.err).toContain('Events no longer go to: PagerDuty');
});

it('the manifest is for Socket Mode unless it is given an address', async ({ desk }) => {
  const { settings, features } = await desk.json(['manifest']);
  expect([settings.socket_mode_enabled, settings.interactivity, features.slash_commands[0].url]).toEqual([
    true,
    { is_enabled: true },
    undefined,
  ]);
  expect(
    (await desk.run(['init', '--project', 'shop', '--model', `${FLASH}=10000`, '--channel', 'C0123456789'])).out,
  ).toContain('SLACK_APP_TOKEN');
});

it('a Slack that hangs holds up no page', async ({ desk }) => {
  const projects = Array.from({ length: 24 }, (_, n) => [
    `p${n}`,
    { notify: 'page', channel: `C0TEAM${n}`, models: { [FLASH]: PAID } },
  ]);
  const world = await desk.connect(Object.fromEntries(projects), [{ cause: 'rpd' }]);
  world.slack.handle = () => new Promise(() => undefined);
  const { pagerDuty, settings } = await startReceivers(desk);
  desk.addToEnv(settings);
  const run = await serving(desk, ['run']);
  await eventually(() => pagerDuty.open.size).toBe(24);
  expect(run.err).not.toContain('send to C0TEAM');
});

it('a refused edit of .env changes no variable, then or later', async ({ desk }) => {
  await desk.connect(shop());
  const start = readFileSync(join(desk.folder, '.env'), 'utf8');
  desk.addToEnv('QUOTA_CANARY_READ_TOKEN=old');
  const run = await serving(desk, ['run']);
  await eventually(() => run.out).toContain('/quota and buttons');
  const statusWith = async (token) =>
    (await fetch(`${run.url}/metrics`, { headers: { authorization: `Bearer ${token}` } })).status;
  const edit = async (lines, logged) => {
    desk.write('.env', start + lines);
    run.child.kill('SIGHUP');
    await eventually(() => run.err).toContain(logged);
    return Promise.all(['old', 'new'].map(statusWith));
  };
  expect(
    await edit('WEBHOOK_URL=http://127.0.0.1/unsigned\nQUOTA_CANARY_READ_TOKEN=new', 'WEBHOOK_SECRET is not set'),
  ).toEqual([200, 401]);
  expect(await edit('QUOTA_CANARY_READ_TOKEN=new', 'again, and now watching')).toEqual([401, 200]);
});
