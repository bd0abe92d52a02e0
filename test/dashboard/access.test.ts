import { describe, expect, it } from 'vitest';
import { DAY } from '../../functions/common/time.ts';
import { rotateSecret } from '../../functions/dashboard/access.io.ts';
import { sandboxToken } from '../../infra/sandbox/world.ts';
import { linkOf, visitor } from '../support/dashboard.ts';
import { FLASH, MONITOR, Story } from '../support/story.ts';

const PAGES = ['/', `/targets/shop/${FLASH}`, '/targets/no/such', '/reports', '/reports/2027-01-11'];
const statuses = (story, headers, query = '') =>
  Promise.all(PAGES.map(async (path) => (await story.app.request(path + query, { headers })).status));
const REFUSED = PAGES.map(() => 401);

describe('a link', () => {
  it('is swapped for a cookie, and leaves the address', async () => {
    const story = await new Story().until('10:05');
    const { status, headers } = await story.app.request(MONITOR + (await linkOf(story, 'shop')));
    expect([status, headers.get('location')]).toEqual([303, `/targets/shop/${FLASH}`]);
    expect(headers.get('set-cookie')).toMatch(/HttpOnly; Secure; SameSite=Lax/);
    expect(await statuses(story, { cookie: headers.get('set-cookie').split(';')[0] })).toEqual([
      200, 200, 404, 200, 200,
    ]);
  });

  it('expires after an hour, and its cookie after 30 days', async () => {
    const story = await new Story().until('10:05');
    const [link, { get }] = [await linkOf(story), await visitor(story)];
    await story.until('11:06');
    expect(await (await story.app.request(link)).text()).toMatch(/has expired[\s\S]*\/quota dashboard/);
    expect([(await get(link)).status, (await get('/')).status]).toEqual([303, 200]);
    story.clock.skip(30 * DAY);
    expect((await get('/')).status).toBe(401);
  });

  it('cannot be made to last longer, or to stand in for a cookie', async () => {
    const story = await new Story().until('10:05');
    const key = (await linkOf(story)).split('=')[1];
    const { cookie } = await visitor(story);
    for (const forged of [`9${key}`, key.slice(0, -1), cookie.split('=')[1], '', 'NaN.'])
      expect(await statuses(story, {}, `?key=${forged}`)).toEqual(REFUSED);
    expect(await statuses(story, { cookie: `quota_canary=${key}` })).toEqual(REFUSED);
  });

  it('never redirects to another host', async () => {
    const story = await new Story().until('10:05');
    expect((await story.app.request(`${MONITOR}/${await linkOf(story)}`)).headers.get('location')).toBe('/');
  });
});

it('rotating the secret ends links and sessions at once', async () => {
  const story = await new Story().until('10:05');
  const [link, { cookie }] = [await linkOf(story), await visitor(story)];
  await rotateSecret(story.runtime.store);
  expect(await statuses(story, { cookie })).toEqual(REFUSED);
  expect((await story.app.request(link)).status).toBe(401);
  expect((await (await visitor(story)).get('/')).status).toBe(200);
});

it('each credential opens only its own routes', async () => {
  const story = await new Story().until('10:05');
  const { cookie } = await visitor(story);
  const read = (headers) =>
    Promise.all(['/v1/status', '/metrics'].map(async (path) => (await story.app.request(path, { headers })).status));
  const [application, reader] = [sandboxToken('shop'), 'read-token'].map((token) => ({
    authorization: `Bearer ${token}`,
  }));
  expect(await read(reader)).toEqual([404, 404]);
  story.secrets.set('QUOTA_CANARY_READ_TOKEN', 'read-token');
  expect(await Promise.all([reader, application, { cookie }, {}].map(read))).toEqual([
    [200, 200],
    [401, 401],
    [401, 401],
    [401, 401],
  ]);
  for (const headers of [application, reader]) expect(await statuses(story, headers)).toEqual(REFUSED);
  expect((await story.app.request(`/v1/gate/shop/${FLASH}`, { headers: reader })).status).toBe(401);
});

it('a stranger learns no name, and no page writes or spends quota', async () => {
  const story = await new Story().until('10:05');
  expect(await (await story.app.request('/')).text()).not.toMatch(/shop|gemini-/);
  const { cookie } = await visitor(story);
  const probes = story.probes().length;
  story.runtime.store.table.put = () => Promise.reject(new Error('A page wrote.'));
  expect(await statuses(story, { cookie })).toEqual([200, 200, 404, 200, 200]);
  expect(story.probes()).toHaveLength(probes);
});
