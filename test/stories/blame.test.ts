import { expect, it } from 'vitest';
import { readReport } from '../../functions/report/report.io.ts';
import { FLASH, LITE, PAID, Story, words } from '../support/story.ts';

const page = (status) => () => new Response('<html><title>Sign in to the guest network</title></html>', { status });
const streaming = (pull) => () =>
  new Response(new ReadableStream({ start: (body) => body.enqueue(Buffer.from('{"candidates": [')), pull }));

it.each([
  ['a proxy’s page with a 200', page(200)],
  ['a proxy’s page with a 403', page(403)],
  ...[404, 407, 429, 502, 503].map((status) => [`a proxy’s ${status}`, page(status)]),
  ['a 200 with other JSON', () => Response.json({ status: 'login required' })],
  ['a redirect', () => Response.redirect('https://portal.example/login', 302)],
  ['a 200 that stops halfway', () => new Response('{"candidates": [{"content"')],
  ['a 200 whose connection breaks', streaming((body) => body.error(new Error('terminated')))],
  ['a 200 that never ends', streaming((body) => body.enqueue(Buffer.alloc(65_536, ' ')))],
])('%s means that the monitor cannot see, mentions nobody and leaves the gate open', async (_, reply) => {
  const story = await new Story().until('10:05');
  const { fetch } = story.runtime;
  story.runtime.fetch = async (url, init) => (String(url).includes('slack.com') ? fetch(url, init) : reply());
  await story.until('10:15');
  expect(story.all('alert')).toMatchObject([{ cause: 'unreachable' }]);
  expect([story.alerts[0].notifies, (await story.gate()).state]).toEqual([[], 'open']);
});

it('one model that gives no reply while its address answers is that model timing out', async () => {
  const projects = { shop: { models: { [FLASH]: PAID, [LITE]: PAID } } };
  const story = await new Story({
    projects,
    faults: [{ cause: 'unreachable', model: FLASH, from: '11:00', until: '12:00' }],
  }).until('11:30');
  expect(story.alerts.map(words)).toEqual([
    expect.stringMatching(/Model timing out: gemini-3.8-flash[\s\S]*same address answers/),
  ]);
  const { targets } = await readReport((await story.until('14:00')).runtime, 'this');
  expect(targets.map(({ availability }) => Number(availability.toFixed(1)))).toEqual([expect.closeTo(0.75, 0.9), 1]);
});
