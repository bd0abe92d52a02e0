import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { DAY } from '../../functions/common/time.ts';
import { it } from '../support/desk.ts';
import { FLASH, PAID, shop, words } from '../support/story.ts';
import { BUSY_REGION, expireOnce, ON_VERTEX } from '../support/vertex.ts';

async function connect(desk, faults) {
  const traffic = [{ from: Date.now() - DAY, until: Date.now() + DAY, perMinute: 3 }];
  const world = await desk.connect({ shop: ON_VERTEX }, faults, { traffic });
  desk.write('google.json', { type: 'authorized_user', client_id: 'id', client_secret: 's', refresh_token: 'r' });
  Object.assign(desk.env, { GOOGLE_APPLICATION_CREDENTIALS: 'google.json' });
  desk.write('.env', readFileSync(join(desk.folder, '.env'), 'utf8').replace(/GEMINI_API_KEY.*/, ''));
  return world;
}

it('run renews an expired token in silence, and its one alert names the location that works', { tags: 'slow' }, async ({
  desk,
}) => {
  const world = await connect(desk, [BUSY_REGION]);
  const signIns = expireOnce(world);
  desk.start(['run', '--port', '0']);
  await expect
    .poll(() => world.slack.messages.map(words).join(), { timeout: 80_000 })
    .toMatch(/The location global works/);
  expect([world.slack.messages.length, signIns()]).toEqual([1, 2]);
});

it('doctor spends nothing, check says which location is busy, and plan prices the probes', async ({ desk }) => {
  const world = await connect(desk, [BUSY_REGION]);
  expect((await desk.json(['doctor'])).filter(({ result }) => result === 'failed')).toEqual([]);
  expect(new Set(world.requests.map(({ url }) => url.split(':').at(-1)))).toEqual(new Set(['countTokens']));
  expect(await desk.json(['check'])).toMatchObject([
    { location: 'us-central1', cause: 'shared_capacity', recoveryAt: null },
    { location: 'global', cause: 'ok' },
  ]);
  expect((await desk.json(['plan'])).monthlyDollars.vertex).toBeGreaterThan(0);
  expect((await desk.run(['gcloud'])).out).toContain('aiplatform.endpoints.predict');
});

it('init finds the models that a project uses on Vertex AI', async ({ desk }) => {
  await connect(desk);
  await desk.run(['init', '--force', '--cloud-project', 'shop-123456', '--vertex', 'global']);
  expect(readFileSync(join(desk.folder, 'quota-canary.yaml'), 'utf8')).toMatch(
    new RegExp(`location: global[^]*${FLASH}`),
  );
});

it('a gateway gets its headers from the environment, and their values are never printed', async ({ desk }) => {
  const world = await desk.connect(shop(PAID, { headers: { 'X-Gateway-Key': 'Bearer $GATEWAY_TOKEN' } }));
  const unset = await desk.run(['check']);
  expect([unset.out + unset.err, world.requests]).toEqual([expect.stringContaining('GATEWAY_TOKEN'), []]);
  appendFileSync(join(desk.folder, '.env'), 'GATEWAY_TOKEN=very-private-value\n');
  world.gemini = (_, { headers }) => ({
    status: 401,
    body: { error: { message: `Bad key ${headers['x-gateway-key']}` } },
  });
  const { out } = await desk.run(['check']);
  expect(world.requests[0].headers['x-gateway-key']).toBe('Bearer very-private-value');
  expect([out.includes('Bad key'), out.includes('very-private')]).toEqual([true, false]);
});
