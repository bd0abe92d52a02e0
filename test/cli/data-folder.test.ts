import { execSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { withDataFolder } from '../../infra/local/data-folder.ts';
import { eventually, it, serving } from '../support/desk.ts';
import { FLASH, shop, words } from '../support/story.ts';

const RUN = ['run', '--port', '0'];

/** Leaves a data folder that holds one open incident. */
async function usedFolder(desk) {
  const world = await desk.connect(shop(), [{ cause: 'rpd' }]);
  const run = desk.start(RUN);
  await eventually(() => run.err).toContain('Posted an alert');
  await run.stop();
  const folder = join(desk.folder, '.quota-canary');
  const table = join(folder, 'table');
  const file = (pattern) =>
    join(
      table,
      readdirSync(table).findLast((name) => pattern.test(name)),
    );
  const contents = () => readdirSync(table).map((name) => [name, readFileSync(join(table, name), 'latin1')]);
  return { folder, file, contents, told: () => world.slack.messages.slice(1).map(words) };
}

function spoil(file) {
  const bytes = readFileSync(file);
  writeFileSync(file, bytes.fill(0xff, Math.floor(bytes.length / 2)));
  return bytes;
}

function expectExplained({ code, err }, folder, remedy) {
  expect([code, err]).toEqual([3, expect.stringContaining(folder)]);
  expect(err).toMatch(remedy);
  expect(err).not.toMatch(/\n +at /);
}

describe('a data folder', () => {
  it('that lost CURRENT is left as it is, told of once, and mended by the command given', async ({ desk }) => {
    const { folder, file, contents, told } = await usedFolder(desk);
    rmSync(file(/CURRENT/));
    const before = contents();
    const outcomes = [await desk.run(RUN), await desk.run(RUN), await desk.run(['status'])];
    for (const outcome of outcomes) expectExplained(outcome, folder, /table\/CURRENT is missing/);
    expect(contents()).toEqual(before);
    expect(told()).toEqual([expect.stringMatching(/has stopped[\s\S]*CURRENT is missing/)]);
    execSync(/run: (.*)/.exec(outcomes[0].err)[1]);
    expect(await desk.json(['status'])).toMatchObject([{ state: 'failing', cause: 'rpd' }]);
  });

  it.for([/MANIFEST/, /\.ldb$/])('with a damaged %s is named, with the remedy', async (pattern, { desk }) => {
    const { folder, file, told } = await usedFolder(desk);
    // Opening moves the journal into an .ldb file.
    await desk.run(['status']);
    const damaged = file(pattern);
    const bytes = spoil(damaged);
    for (const command of [['status'], RUN]) expectExplained(await desk.run(command), folder, /damaged.*from a backup/);
    expect(told()).toEqual([expect.stringContaining('is damaged')]);
    expect(readFileSync(damaged)).toEqual(bytes);
  });

  it('with a damaged journal keeps a copy, says what was lost, and runs on', async ({ desk }) => {
    const { folder, file, told } = await usedFolder(desk);
    const bytes = readFileSync(file(/\.log$/));
    bytes[bytes.length - 1] ^= 1;
    writeFileSync(file(/\.log$/), bytes);
    const run = desk.start(RUN);
    await eventually(() => told().join()).toContain('has lost some of its latest records');
    await eventually(() => run.out).toContain('Watching');
    expect((await run.stop()).code).toBe(0);
    const kept = /kept in (\S+)\./.exec(run.err)[1];
    expect([kept.startsWith(folder), readFileSync(join(kept, readdirSync(kept)[0]))]).toEqual([true, bytes]);
  });

  it('on a full disk is named, and is whole once there is room', async ({ desk }) => {
    const { folder, told } = await usedFolder(desk);
    desk.fileLimit = 0;
    for (const command of [RUN, ['export', 'probes']])
      expectExplained(await desk.run(command), folder, /is full.*Free some space/);
    expect(told()).toEqual([expect.stringContaining('is full')]);
    desk.fileLimit = undefined;
    expect(await desk.json(['status'])).toMatchObject([{ cause: 'rpd' }]);
  });

  it('whose disk fills under run stops it with a word to Slack', async ({ desk }) => {
    const world = await desk.connect(shop());
    desk.env.QUOTA_CANARY_TOKEN_SHOP = 'open-sesame';
    desk.fileLimit = 64;
    const run = desk.start(RUN);
    await eventually(() => run.out).toContain('Watching');
    const report = {
      method: 'POST',
      headers: { authorization: 'Bearer open-sesame' },
      body: JSON.stringify({ project: 'shop', model: FLASH, status: 200 }),
    };
    const url = `${/http:\S+\d/.exec(run.out)[0]}/v1/observations`;
    while (run.code === undefined) await fetch(url, report).catch(() => undefined);
    expectExplained(run, join(desk.folder, '.quota-canary'), /is full/);
    expect(world.slack.messages.map(words)).toEqual([expect.stringMatching(/has stopped[\s\S]*is full/)]);
    desk.fileLimit = undefined;
    expect(await desk.run(['status'])).toMatchObject({ code: 0, err: '' });
  });
});

it('a command says so when the monitor whose data it is reading stops', async ({ desk }) => {
  await desk.connect(shop());
  const run = await serving(desk, ['run']);
  const reading = withDataFolder(join(desk.folder, '.quota-canary'), 'read', async ({ table }) => {
    await run.stop();
    return table.get({ pk: 'tick', sk: 'only' });
  });
  await expect(reading).rejects.toThrow('The monitor stopped while its data was being read.');
});
