import { PutParameterCommand, type SSMClient } from '@aws-sdk/client-ssm';
import { MINUTE } from '../common/time.ts';
import type { Config } from '../targets/fleet.ts';
import { digestOf, PACKED_FOLDERS, packLayout, packPath, readIndex, readPack, usesPacks, writePack } from './packs.ts';
import { type Folder, secretPath } from './parameters.ts';
import { readParameters, stampOf } from './read-parameters.ts';

/** Whether a pack is to be looked at, by its number. */
type Choice = (pack: number) => boolean;

/** So a parameter that is changed by hand waits this long, at most, to reach its pack. */
const ROUND_MINUTES = 15;

export function packsDueAt(now: number): Choice {
  return (pack) => pack % ROUND_MINUTES === Math.floor(now / MINUTE) % ROUND_MINUTES;
}

async function repackFolder(client: SSMClient, config: Config, folder: Folder, isChosen: Choice): Promise<void> {
  const { stackName } = config;
  const put = (path: string, value: string, type: 'String' | 'SecureString'): Promise<unknown> =>
    client.send(new PutParameterCommand({ Name: path, Value: value, Type: type, Overwrite: true }));
  const readOne = async (path: string): Promise<string | undefined> =>
    (await readParameters(client, [path], true)).get(path)?.Value;
  const layout = packLayout(config, folder);
  const digests = new Map<number, string>();
  for (const [n, variables] of layout.entries()) {
    if (!isChosen(n)) continue;
    const paths = variables.map((variable) => secretPath(stackName, variable));
    // Reading a version is free and decrypting is charged.
    const versions = await readParameters(client, paths, false);
    const digest = digestOf(paths.map((path) => `${path} ${stampOf(versions.get(path))}`).join());
    digests.set(n, digest);
    if (readPack(await readOne(packPath(stackName, folder, n)))?.digest === digest) continue;
    const values = await readParameters(client, paths, true);
    const pack = writePack(
      digest,
      variables.map((variable) => [variable, values.get(secretPath(stackName, variable))?.Value ?? null]),
    );
    await put(packPath(stackName, folder, n), pack, 'SecureString');
  }
  // Read last, so that what a tick or "secrets" has written meanwhile is kept.
  const indexPath = packPath(stackName, folder, 'index');
  const before = await readOne(indexPath);
  const kept = readIndex(before);
  const after = JSON.stringify(layout.map((_, n) => digests.get(n) ?? kept[n] ?? null));
  if (after !== before) await put(indexPath, after, 'String');
}

/** Brings the chosen packs, by default all, into line with the secrets' own parameters. */
export async function repack(client: SSMClient, config: Config, isChosen: Choice = () => true): Promise<void> {
  if (!usesPacks(config)) return;
  for (const folder of PACKED_FOLDERS) await repackFolder(client, config, folder, isChosen);
}
