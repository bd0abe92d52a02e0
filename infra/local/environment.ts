import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'dotenv';
import { unique } from '../../functions/common/lists.ts';
import { readText } from './files.ts';

const MOST_ENV_BYTES = 2 * 1024 * 1024;
/** The variables that came from a file, and so may change when the files are read again. */
let loaded = new Map<string, string>();

function replaceLoaded(entries: Iterable<[string, string]>): void {
  for (const name of loaded.keys()) delete process.env[name];
  loaded = new Map();
  for (const [name, value] of entries) {
    if (process.env[name]) continue;
    process.env[name] = value;
    loaded.set(name, value);
  }
}

export function environmentFiles(config: string | undefined): string[] {
  return unique([join(dirname(config ?? '.'), '.env'), '.env']);
}

/** Reads `.env` from beside the config, then from the current folder. What the process was started with wins. Gives a way to undo that. */
export function loadEnvironment({ config }: { config?: string }): () => void {
  // Python users often keep a virtual environment under this name.
  const files = environmentFiles(config).filter((file) => existsSync(file) && !statSync(file).isDirectory());
  const before = loaded;
  replaceLoaded(files.flatMap((file) => Object.entries(parse(readText(file, MOST_ENV_BYTES)))));
  return () => replaceLoaded(before);
}

export function fromEnvironment(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}
