import { existsSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { iso } from '../../functions/common/time.ts';
import { quotaDay } from '../../functions/providers/developer-api/calendar.ts';
import { listen } from '../../infra/local/listen.ts';
import { it } from '../support/desk.ts';
import { refusal } from '../support/replies.ts';
import { FLASH, FREE, LITE, PAID, shop } from '../support/story.ts';

describe('explain', () => {
  it('reads standard input or a file, for people or as JSON', async ({ desk }) => {
    const { body } = refusal('rpd', { rpd: 250 });
    const recoveryAt = iso(quotaDay(Date.now()).until);
    expect(await desk.json(['explain', '--status', '429', '-H', 'retry-after: 9'], body)).toMatchObject({
      cause: 'rpd',
      limit: 250,
      recoveryAt,
    });
    desk.write('error.txt', Buffer.from(`\ufeff${body}`, 'utf16le'));
    expect((await desk.run(['explain', 'error.txt'])).out).toMatch(/Daily request quota[\s\S]*midnight Pacific time/);
    expect(await desk.run(['explain'])).toMatchObject({ code: 2, out: '' });
  });
});

describe('check', () => {
  it('sends one smallest request to each API, and none to an image model', async ({ desk }) => {
    const models = {
      [FLASH]: PAID,
      [LITE]: { ...PAID, api: 'interactions' },
      'gemini-4-neon': { ...PAID, api: 'openai' },
      'gemini-embedding-2': PAID,
      'gemini-3-pro-image': PAID,
    };
    const world = await desk.connect({ shop: { models } }, [{ cause: 'rpd', model: LITE }]);
    const { code, out, err } = await desk.run(['check', '--json']);
    expect([code, err]).toEqual([1, expect.stringContaining('spends 4 requests')]);
    expect(JSON.parse(out).map(({ cause }) => cause)).toEqual(['ok', 'rpd', 'ok', 'ok', null]);
    const sent = Object.fromEntries(
      world.requests.map(({ url, body }) => [new URL(url).pathname, body && JSON.parse(body)]),
    );
    expect(sent).toEqual({
      [`/v1beta/models/${FLASH}:generateContent`]: {
        contents: [{ role: 'user', parts: [{ text: 'hi' }] }],
        generationConfig: { maxOutputTokens: 1 },
      },
      '/v1beta/interactions': { model: LITE, input: 'hi', store: false, generation_config: { max_output_tokens: 1 } },
      '/v1beta/openai/chat/completions': expect.objectContaining({ max_tokens: 1 }),
      '/v1beta/models/gemini-embedding-2:embedContent': { content: { parts: [{ text: 'a' }] } },
      '/v1beta/models/gemini-3-pro-image': '',
    });
    expect(await desk.run(['check', 'shop', 'NEON'])).toMatchObject({
      code: 0,
      out: expect.stringContaining('a small request passed'),
    });
    expect(await desk.run(['check', 'flash'])).toMatchObject({
      code: 2,
      err: expect.stringContaining('matches 2 targets'),
    });
    expect(world.requests).toHaveLength(6);
  });

  it('needs no config, follows no redirect, and stops reading an endless reply', async ({ desk }) => {
    const paths = [];
    const server = createServer((request, response) => {
      paths.push(request.url);
      if (request.url.includes('moved')) return response.writeHead(307, { location: '/elsewhere' }).end();
      const more = () => response.write('x'.repeat(65_536), (error) => error || more());
      response.writeHead(503);
      return more();
    });
    const { url } = desk.keep(await listen(server));
    desk.env.GEMINI_API_KEY = 'any-key';
    expect(await desk.json(['check', 'models/moved', 'endless', '--base-url', url])).toMatchObject([
      { model: 'moved', cause: 'unreachable', ramp: null },
      { cause: 'overloaded' },
    ]);
    expect(paths).toHaveLength(2);
  });
});

it('plan says where a quota is too small, and what it all costs', async ({ desk }) => {
  desk.write('quota-canary.yaml', { projects: { shop: { models: { [FLASH]: PAID, [LITE]: FREE } } } });
  expect((await desk.run(['plan'])).out).toMatch(
    /flash +10,000 +500 +3 min[\s\S]*lite: the quota is too small[\s\S]*AWS: \$1.\d\d a month[\s\S]*Gemini: \$0.16/,
  );
  desk.write('large.yaml', `#${'x'.repeat(2 * 1024 * 1024)}`);
  expect(await desk.run(['plan', '--config', 'large.yaml'])).toMatchObject({
    code: 2,
    err: 'large.yaml is over the limit of 2 MB.\n',
  });
});

it('simulate prints a timeline, for people or as JSON lines', async ({ desk }) => {
  const faults = [{ cause: 'rpd', from: '2027-01-12T06:00:00Z', until: '2027-01-12T08:00:00Z' }];
  desk.write('day.json', { start: '2027-01-12T05:00:00Z', hours: 4, config: { projects: shop() }, faults });
  const lines = (await desk.run(['simulate', 'day.json', '--json'])).out
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.filter(({ type }) => type !== 'probe')).toEqual([
    {
      at: expect.stringMatching(/T06:0/),
      type: 'alert',
      targets: [`shop/${FLASH}`],
      cause: 'rpd',
      recoveryAt: '2027-01-12T08:00:00.000Z',
    },
    { at: '2027-01-12T08:00:03.000Z', type: 'resolved', targets: [`shop/${FLASH}`] },
  ]);
  expect((await desk.run(['simulate', 'day.json'])).out).toContain('1 fault: 1 alerted');
});

it('check gives the ramp’s steps, or null where there are none', async ({ desk }) => {
  const models = { [FLASH]: PAID, [LITE]: FREE, 'gemini-4-neon': PAID, 'gemini-4-argon': PAID };
  await desk.connect({ shop: { models } }, [
    { cause: 'rpd', model: FLASH },
    { cause: 'rpd', model: LITE },
    { cause: 'rpm', model: 'gemini-4-neon' },
  ]);
  expect((await desk.json(['check'])).map(({ ramp }) => ramp)).toEqual([
    [1.6, 3, 4, 6],
    null,
    [200, 400, 600, 800],
    null,
  ]);
});

it('manifest asks for two scopes', async ({ desk }) => {
  const manifest = await desk.json(['manifest', '--url', 'https://abc.lambda-url.eu-west-1.on.aws/']);
  expect(manifest.oauth_config.scopes).toEqual({ bot: ['commands', 'chat:write'] });
  expect([manifest.features.slash_commands[0].url, manifest.settings.interactivity.request_url]).toEqual(
    Array(2).fill('https://abc.lambda-url.eu-west-1.on.aws/slack'),
  );
});

it('init writes a config from flags, warns of a small quota, and replaces nothing', async ({ desk }) => {
  const world = await desk.connect(shop());
  const file = join(desk.folder, 'quota-canary.yaml');
  const flags = [
    'init',
    '--project',
    'shop',
    '--base-url',
    world.geminiUrl,
    '--channel',
    '#alerts',
    '--model',
    `${FLASH}=10,000`,
    '--model',
    LITE,
  ];
  expect(await desk.run(flags)).toMatchObject({ code: 2, err: expect.stringContaining('exists already') });
  rmSync(file);
  expect([(await desk.run([...flags, '--rpd', 'lots'])).code, existsSync(file)]).toEqual([2, false]);
  const { out, err } = await desk.run([...flags, '--rpd', '20']);
  expect(err).toContain(`does not see ${LITE}. It sees ${FLASH}`);
  expect(out).toContain(`shop/${LITE}: with so small a quota, probes alone will miss most outages`);
  expect((await desk.json(['plan'])).targets.map(({ budget }) => budget)).toEqual([500, 1]);
  expect(readFileSync(file, 'utf8')).not.toContain('sandbox-key');
});

it('doctor gives the fix for each failure, spending no quota', async ({ desk }) => {
  const projects = {
    ...shop(),
    old: { models: { [FLASH]: PAID } },
    typo: { channel: 'C0SHUT', models: { [LITE]: PAID } },
  };
  const world = await desk.connect(projects, [
    { cause: 'auth', project: 'old' },
    { cause: 'model_not_found', project: 'typo' },
  ]);
  world.slack.closedChannels.set('C0SHUT', 'not_in_channel');
  const { code, out } = await desk.run(['doctor']);
  expect(code).toBe(1);
  expect(out).toMatch(
    /✓ shop\/gemini[\s\S]*✗ Key of old.*\n +Fix: .*renew[\s\S]*✗ typo.*Model not found[\s\S]*✓ Slack token[\s\S]*✓ Channel C0MAIN[\s\S]*Fix: .*\/invite/,
  );
  expect([world.slack.messages, world.requests.filter(({ method }) => method !== 'GET')]).toEqual([[], []]);
  await desk.run(['doctor', '--test-alert']);
  expect(world.slack.messages).toMatchObject([{ channel: 'C0MAIN', text: expect.stringContaining('test') }]);
});

it('doctor fails a fallback that is not one of the project’s models, though the config loads', async ({ desk }) => {
  const models = { [FLASH]: { ...PAID, fallback: 'gemini-4-neon' }, [LITE]: { ...PAID, fallback: FLASH } };
  await desk.connect({ shop: { models }, other: { models: { 'gemini-4-neon': PAID } } });
  const { code, out } = await desk.run(['doctor', '--json']);
  expect([code, (await desk.run(['plan'])).code]).toEqual([1, 0]);
  expect(JSON.parse(out).filter(({ result }) => result === 'failed')).toMatchObject([
    {
      check: `Fallback of shop/${FLASH}`,
      fix: `Add gemini-4-neon under projects.shop.models, or change fallback to one of: ${LITE}.`,
    },
  ]);
});
