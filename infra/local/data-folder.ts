import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Level } from 'level';
import { dig } from '../../functions/common/json.ts';
import { UsageError } from '../../functions/common/usage-error.ts';
import { type DataFault, damaged, dataFault, watchForFault } from './data-fault.ts';
import { connect, type Database, startDatabase } from './database.ts';
import { checkTable, tablePath } from './table-files.ts';

interface Holder {
  role: 'run' | 'read';
  pid: number;
  endpoint: string;
  /** Where a `run` serves its routes. */
  url?: string;
}

/** Work on the data, which is told of any records that were lost. */
type Work<T> = (database: Database, loss: DataFault | undefined) => Promise<T>;

const POLL_MS = 100;
const HOLDER_FILE = 'holder.json';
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
    const fault = dataFault(folder, error);
    if (fault.kind !== 'damaged') throw fault;
    throw damaged(
      folder,
      'its lock cannot be opened',
      `Delete ${resolve(folder, 'lock')}, which holds no data, and try again.`,
    );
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

export function recordUrl(folder: string, url: string): void {
  const file = join(folder, HOLDER_FILE);
  writeFileSync(file, JSON.stringify({ ...readHolder(file), url }));
}

export function urlOfRun(folder: string): string | undefined {
  return readHolder(join(folder, HOLDER_FILE))?.url;
}

async function openTable(folder: string, role: Holder['role']): Promise<Parameters<Work<unknown>>> {
  try {
    const loss = await checkTable(folder);
    const database = await startDatabase(tablePath(folder));
    writeFileSync(join(folder, HOLDER_FILE), JSON.stringify({ role, pid: process.pid, endpoint: database.endpoint }));
    return [database, loss];
  } catch (error) {
    throw dataFault(folder, error);
  }
}

async function hold<T>(folder: string, role: Holder['role'], lock: Level, work: Work<T>): Promise<T> {
  const [database, loss] = await openTable(folder, role);
  try {
    return await work(database, loss);
  } catch (error) {
    // LevelDB checks no checksum when it reads, so damage may show only when a record is parsed.
    throw error instanceof SyntaxError ? dataFault(folder, error) : error;
  } finally {
    rmSync(join(folder, HOLDER_FILE), { force: true });
    await database.close();
    await lock.close();
  }
}

async function joinRun<T>({ endpoint }: Holder, work: Work<T>): Promise<T> {
  const database = connect(endpoint);
  try {
    return await work(database, undefined);
  } catch (error) {
    const { code, port } = error as NodeJS.ErrnoException & { port?: number };
    if (code !== 'ECONNREFUSED' || String(port) !== new URL(endpoint).port) throw error;
    throw new Error('The monitor stopped while its data was being read. Run the command again.');
  } finally {
    await database.close();
  }
}

/**
 * Does `work` on the data in `folder`. A reader joins a `run` that holds it; a second `run` is refused. After a
 * `DataFault` the work may never end, so the process must.
 */
export async function withDataFolder<T>(folder: string, role: Holder['role'], work: Work<T>): Promise<T> {
  if (role === 'read' && !existsSync(tablePath(folder))) {
    throw new UsageError(
      `${folder} holds no data. If the monitor runs on AWS, add --deployed. If it runs here, name its folder with --data, or start it with "quota-canary run".`,
    );
  }
  for (let waitedMs = 0; waitedMs < LONGEST_WAIT_MS; waitedMs += POLL_MS) {
    const lock = await tryLock(folder);
    if (lock) {
      const { failed, stop } = watchForFault(folder);
      const result = await Promise.race([hold(folder, role, lock, work), failed]);
      // After a fault the watch stays, since other requests will meet it too while Slack is being told.
      stop();
      return result;
    }
    const holder = readHolder(join(folder, HOLDER_FILE));
    if (holder?.role === 'run' && role === 'read') return joinRun(holder, work);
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
