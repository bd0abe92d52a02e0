import { existsSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Level } from 'level';
import { DataFault, damaged, START_AFRESH } from './data-fault.ts';

// What LevelDB would do to damaged files without a word, unless it is watched.

export function tablePath(folder: string): string {
  return resolve(folder, 'table');
}

/** With no CURRENT, LevelDB starts an empty database and deletes the files of the old one. */
function requireCurrent(folder: string, names: string[]): void {
  if (names.includes('CURRENT') || !names.some((name) => /\.(ldb|sst|log)$/.test(name))) return;
  const manifest = names.findLast((name) => name.startsWith('MANIFEST-'));
  const mend = manifest
    ? `To mend it, run: echo ${manifest} > "${join(tablePath(folder), 'CURRENT')}"\nIf that does not help, restore`
    : 'Restore';
  throw damaged(folder, 'the file table/CURRENT is missing', `${mend} the folder from a backup, or ${START_AFRESH}`);
}

/** Opens the table once, since dynalite hides why it cannot. Gives a fault if the latest records were lost. */
export async function checkTable(folder: string): Promise<DataFault | undefined> {
  const path = tablePath(folder);
  const names = existsSync(path) ? readdirSync(path).sort() : [];
  requireCurrent(folder, names);
  // A journal holds the last few megabytes. Opening skips what it cannot read of one, and then deletes it.
  const journals = new Map(
    names.filter((name) => name.endsWith('.log')).map((name) => [name, readFileSync(join(path, name))]),
  );
  const table = new Level(path);
  await table.open();
  await table.close();
  const lost = `The data folder ${resolve(folder)} has lost some of its latest records`;
  const effect = 'The rest is in use. An alert may be repeated, and recent mutes and history may be missing.';
  if (journals.size === 0 && names.some((name) => name.endsWith('.ldb')))
    return new DataFault('incomplete', `${lost}: its .log file is missing. ${effect}`);
  if (!/dropping \d+ bytes|Ignoring error/.test(readFileSync(join(path, 'LOG'), 'utf8'))) return undefined;
  const kept = mkdtempSync(resolve(folder, 'damaged-'));
  for (const [name, bytes] of journals) writeFileSync(join(kept, name), bytes);
  return new DataFault(
    'incomplete',
    `${lost}: a damaged file was skipped, and is kept in ${kept}. ${effect} Check the disk.`,
  );
}
