import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { UsageError } from '../../functions/common/usage-error.ts';

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
  ENOSPC: 'the disk is full',
  EROFS: 'the disk is read-only',
  ENOTDIR: 'part of that path is a file, not a folder',
};

/** UTF-8, or whatever a byte-order mark says. */
export function decode(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8');
}

export function tooLarge(name: string, mostBytes: number): UsageError {
  return new UsageError(`${name} is over the limit of ${mostBytes / 1024 / 1024} MB.`);
}

function explaining<T>(action: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw code ? new UsageError(`Cannot ${action}: ${REASONS[code] ?? code}.`) : error;
  }
}

export function readText(path: string, mostBytes: number): string {
  return explaining(`read ${path}`, () => {
    if (statSync(path).size > mostBytes) throw tooLarge(path, mostBytes);
    return decode(readFileSync(path));
  });
}

export function writeText(path: string, text: string): void {
  explaining(`write ${path}`, () => writeFileSync(path, text));
}
