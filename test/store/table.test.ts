import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { DAY } from '../../functions/common/time.ts';
import { openStore } from '../../functions/store/store.ts';
import { connect, startDatabase } from '../../infra/local/database.ts';
import { deleteExpired } from '../../infra/local/expiry.ts';
import { MemoryTable } from '../../infra/sandbox/memory-table.ts';
import { at, FLASH, manyProjects, Story, words } from '../support/story.ts';

let database;
beforeAll(async () => {
  database = await startDatabase();
});
afterAll(() => database.close());

const row = (pk, sk, more) => ({
  pk,
  sk,
  format: 2,
  data: '{}',
  revision: 'one',
  due: null,
  expiresAt: Date.UTC(2100, 0),
  ...more,
});

async function keysOf(rows) {
  const keys = [];
  for await (const { sk } of rows) keys.push(sk);
  return keys;
}

const memory = new MemoryTable();
describe.each([
  ['DynamoDB', () => database.table],
  ['the table in memory', () => memory],
])('%s', (_, table) => {
  it('writes only over the revision that was read, and lets a write be repeated', async () => {
    const first = row('cas', 'ü a/b', { data: '"é"', due: { at: 9e12, setAt: 1, stuckSince: 2 } });
    expect(await table().put(first, 'absent')).toBe(false);
    expect([await table().put(first, null), await table().put(first, null)]).toEqual([true, true]);
    expect(await table().get(first)).toEqual(first);
    const rivals = await Promise.all(['two', 'three'].map((revision) => table().put({ ...first, revision }, 'one')));
    expect(rivals.toSorted()).toEqual([false, true]);
    expect(await table().get({ pk: 'cas', sk: 'other' })).toBeUndefined();
  });

  it('reads every page of a range, in either order', async () => {
    const keys = [...'abcdefgh'];
    for (const sk of keys) await table().put(row('pages', sk, { data: 'x'.repeat(300_000) }), null);
    expect(await keysOf(table().query('pages'))).toEqual(keys);
    expect(await keysOf(table().query('pages', { from: 'b', until: 'g', newestFirst: true }))).toEqual([...'gfedcb']);
  });

  it('lists what is due, and forgets a cleared mark', async () => {
    for (const time of [30, 10, 20, 5])
      await table().put(row('due', `at ${time}`, { due: { at: time, setAt: 1 } }), null);
    await table().put(row('due', 'at 5', { revision: 'two' }), 'one');
    expect(await keysOf(await table().due(20))).toEqual(['at 10', 'at 20']);
  });

  it('refuses an item over 400 KB', async () => {
    await expect(table().put(row('large', 'a', { data: 'x'.repeat(410 * 1024) }), null)).rejects.toThrow(/size/i);
  });
});

it('keeps each outcome for 35 days and each incident for 400, and deletes them after', async () => {
  const own = await startDatabase();
  const story = await new Story({
    table: own.table,
    faults: [{ cause: 'permission', from: '10:01', until: '10:10' }],
  }).until('10:50');
  const records = [...(await story.runtime.store.probes(`shop/${FLASH}`).all()).values()];
  expect(records[0]).toMatchObject({ at: at('10:00'), status: 200, cause: 'ok', latencyMs: 0, requestId: 'sandbox-1' });
  expect(records[1]).toMatchObject({
    status: 403,
    cause: 'permission',
    error: expect.stringContaining("api_key:[redacted]'"),
  });
  const leftAfter = async (days) => {
    await deleteExpired(own.client, at('10:00') + days * DAY);
    return Promise.all(
      [`probe#shop/${FLASH}`, 'incident'].map(async (pk) => (await keysOf(own.table.query(pk))).length),
    );
  };
  expect([await leftAfter(34), await leftAfter(36), await leftAfter(399), await leftAfter(401)]).toEqual([
    [records.length, 1],
    [0, 1],
    [0, 1],
    [0, 0],
  ]);
  await own.close();
});

it('refuses data of a later format', async () => {
  await database.table.put(row('mute', 'later', { format: 3 }), null);
  await expect(openStore(database.table, Date.now).mutes.read('later')).rejects.toThrow('Upgrade quota-canary');
});

it.each([
  ['{"ledger":', 'it is not JSON'],
  ['{"watchedFrom":0,"ledger":{"day":0,"used":"many"}}', 'its field "ledger.used" is missing or wrong'],
])('names a row that holds %s, sends no probe for it, and goes on with the others', async (data, problem) => {
  const table = new MemoryTable();
  await table.put(row('target', `team-3/${FLASH}`, { data }), null);
  const story = new Story({
    table,
    projects: manyProjects(30),
    faults: [{ cause: 'overloaded', from: '10:00', until: '11:00' }],
  });
  const failures = [];
  const run = story.run.bind(story);
  story.run = (queued) => run(queued).catch(({ message }) => failures.push(message));
  await story.until('10:10');
  expect(failures[0]).toContain(`sk "team-3/${FLASH}" is damaged: ${problem}`);
  expect(story.probes().some(({ target }) => target.startsWith('team-3/'))).toBe(false);
  expect(story.alerts.map(words)).toEqual([expect.stringContaining('Seen in 29 of 30')]);
  expect(await story.say('status')).toContain('29 failing, 1 not probed');
});

it('jobs that change one row at once take turns', async () => {
  const { claims } = openStore(database.table, Date.now, expect.unreachable);
  const writes = await Promise.all(
    Array.from({ length: 150 }, () =>
      claims.inTurn('busy', (item) => item.tryWrite({ value: { done: false, leaseUntil: item.value.leaseUntil + 1 } })),
    ),
  );
  expect([writes.every(Boolean), await claims.read('busy')]).toEqual([true, { done: false, leaseUntil: 150 }]);
});

it('the embedded database finishes the writes that are under way before it closes', async () => {
  const closing = await startDatabase();
  const { table, close } = connect(closing.endpoint);
  const write = (n) => table.put(row('tick', `${n}`, { due: { at: n, setAt: n } }), null).catch(() => false);
  const writes = Array.from({ length: 30 }, (_, n) => write(n));
  await Promise.race(writes);
  await closing.close();
  expect((await Promise.all(writes)).filter(Boolean).length).toBeGreaterThan(1);
  await close();
});
