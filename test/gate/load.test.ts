import { expect, it } from 'vitest';
import { sandboxToken } from '../../infra/sandbox/world.ts';
import { MeteredTable } from '../support/meter.ts';
import { FLASH, PAID, Story } from '../support/story.ts';

async function polled(clients) {
  const table = new MeteredTable();
  const story = await new Story({ table, faults: [{ cause: 'overloaded', from: '10:00', until: '12:00' }] }).until(
    '10:10',
  );
  let gate;
  const round = async () => {
    for (let client = 0; client < clients; client++) gate = await (await story.wait(0.005)).gate(`worker-${client}`);
  };
  await round();
  const before = table.readUnits;
  await round();
  return { counted: gate.maxRpm / gate.clientRpm, unitsAPoll: (table.readUnits - before) / clients };
}

it('shares a ramp among 2,000 clients, for less than one read unit a poll', async () => {
  const [few, many] = [await polled(200), await polled(2000)];
  expect(Math.abs(few.counted - 200)).toBeLessThan(4);
  expect(Math.abs(many.counted / 2000 - 1)).toBeLessThan(0.15);
  expect(many.unitsAPoll).toBeLessThan(1);
});

it.each([
  ['reports', 100, (story, project) => story.observe({ project, status: 200 }, sandboxToken(project))],
  [
    'polls',
    500,
    (story, project) =>
      story.app.request(`/v1/gate/${project}/${FLASH}`, {
        headers: { authorization: `Bearer ${sandboxToken(project)}` },
      }),
  ],
])('sheds one project’s %s past %i a second, and no other’s', async (_, most, request) => {
  const story = await new Story({
    projects: { shop: { models: { [FLASH]: PAID } }, other: { models: { [FLASH]: PAID } } },
  }).until('10:01');
  for (let sent = 0; sent < most; sent++) expect((await request(story, 'shop')).ok).toBe(true);
  const shed = await request(story, 'shop');
  expect([shed.status, shed.headers.get('retry-after'), (await request(story, 'other')).ok]).toEqual([429, '1', true]);
  expect((await request(await story.wait(1), 'shop')).ok).toBe(true);
});
