import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Level } from 'level';
import { dig } from '../../functions/common/json.ts';
import { messageOf, UsageError } from '../../functions/common/usage-error.ts';
import { connect, type Database, startDatabase } from './database.ts';

interface Holder {
  role: 'run' | 'read';
  pid: number;
  endpoint: string;
}

const POLL_MS = 100;
const LONGEST_WAIT_MS = 30_000;

/** The operating system holds LevelDB's lock, so even `kill -9` leaves none behind. */
async function tryLock(folder: string): Promise<Level | undefined> {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const lock = new Level(join(folder, 'lock'));
    await lock.open();
    return lock;
  } catch (error) {
    if (dig(error, 'cause', 'code') === 'LEVEL_LOCKED') return undefined;
    throw new UsageError(`Cannot use ${folder} as the data folder: ${messageOf(dig(error, 'cause') ?? error)}`);
  }
}

function readHolder(file: string): Holder | undefined {
  try {
    const holder: Holder = JSON.parse(readFileSync(file, 'utf8'));
    // Throws if that process is gone, and the file is only what it left.
    process.kill(holder.pid, 0);
    return holder;
  } catch {
    return undefined;
  }
}

/** Opens the data in `folder`. A reader joins a `run` that holds it; a second `run` is refused. */
export async function openDataFolder(folder: string, role: Holder['role']): Promise<Database> {
  if (role === 'read' && !existsSync(join(folder, 'table'))) {
    throw new UsageError(
      `${folder} holds no data. Start "quota-canary run", name its folder with --data, or read AWS with --deployed.`,
    );
  }
  const holderFile = join(folder, 'holder.json');
  for (let waitedMs = 0; waitedMs < LONGEST_WAIT_MS; waitedMs += POLL_MS) {
    const lock = await tryLock(folder);
    if (lock) {
      const database = await startDatabase(join(folder, 'table'));
      writeFileSync(holderFile, JSON.stringify({ role, pid: process.pid, endpoint: database.endpoint }));
      const close = async (): Promise<void> => {
        rmSync(holderFile, { force: true });
        await database.close();
        await lock.close();
      };
      return { ...database, close };
    }
    const holder = readHolder(holderFile);
    if (holder?.role === 'run' && role === 'read') return connect(holder.endpoint);
    if (holder?.role === 'run')
      throw new UsageError(
        `${folder} is in use: quota-canary is already running on it, as process ${holder.pid}. Stop that, or choose another folder with --data.`,
      );
    await sleep(POLL_MS);
  }
  throw new UsageError(
    `${folder} is in use by another quota-canary process. Stop that, or choose another folder with --data.`,
  );
}
