import { createHash } from 'node:crypto';
import { parseJson } from '../common/json.ts';
import { chunks, unique } from '../common/lists.ts';
import { type Config, tokenName } from '../targets/fleet.ts';
import { type Folder, folderOf, folderPath } from './parameters.ts';

// Any of a large monitor's hundreds of Lambdas may need any of its thousands of keys, and SSM gives ten parameters a
// call. So the projects' secrets are also copied into packs of 40, and an index says when a pack has changed. The
// parameter of each secret stays the truth.

export interface Pack {
  /** Of the names and versions of the parameters that it was copied from. */
  digest: string;
  /** By `entryName`. `null` is a secret that is known not to exist. */
  values: Record<string, string | null>;
}

/** The digest of each of a folder's packs; `null` for one that has not been written yet. */
export type PackIndex = (string | null)[];

export const PACKED_FOLDERS = ['gemini', 'inbound'] as const;
const MOST_UNPACKED_TARGETS = 100;
const SECRETS_PER_PACK = 40;
export const MOST_PARAMETER_BYTES = 4096;

export function usesPacks({ targets }: Config): boolean {
  return targets.length > MOST_UNPACKED_TARGETS;
}

export function packsPath(stackName: string, folder: Folder): string {
  return `${folderPath(stackName, folder)}packs/`;
}

export function packPath(stackName: string, folder: Folder, pack: number | 'index'): string {
  return packsPath(stackName, folder) + pack;
}

/** The variables that each of a folder's packs holds. */
export function packLayout({ targets }: Config, folder: Folder): string[][] {
  const variables = unique(targets.flatMap(({ keyNames, project }) => [...keyNames, tokenName(project)]));
  return chunks(
    variables.filter((variable) => folderOf(variable) === folder),
    SECRETS_PER_PACK,
  );
}

export function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, 12);
}

/** Short, so that long project names do not overfill a pack. */
export function entryName(variable: string): string {
  return digestOf(variable);
}

/** What does not fit is left out, and is then read from its own parameter. */
export function writePack(digest: string, secrets: [variable: string, value: string | null][]): string {
  const pack: Pack = { digest, values: {} };
  for (const [variable, value] of secrets) {
    const values = { ...pack.values, [entryName(variable)]: value };
    if (Buffer.byteLength(JSON.stringify({ digest, values })) <= MOST_PARAMETER_BYTES) pack.values = values;
  }
  return JSON.stringify(pack);
}

export function readPack(text: string | undefined): Pack | undefined {
  const pack = parseJson(text ?? '') as Pack | null | undefined;
  return pack?.values ? pack : undefined;
}

export function readIndex(text: string | undefined): PackIndex {
  const index = parseJson(text ?? '');
  return Array.isArray(index) ? index : [];
}
