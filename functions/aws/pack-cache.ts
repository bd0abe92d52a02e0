import type { SSMClient } from '@aws-sdk/client-ssm';
import { MINUTE } from '../common/time.ts';
import { entryName, type Pack, packPath, readIndex, readPack } from './packs.ts';
import type { Folder } from './parameters.ts';
import { readParameters } from './read-parameters.ts';

/** One folder's packs. Keeping them current takes one call a minute, however many secrets they hold. */
export class PackCache {
  readonly #client: SSMClient;
  readonly #pathOf: (pack: number | 'index') => string;
  #packs: (Pack | undefined)[] = [];
  #values = new Map<string, string | null>();
  #checkedAt = Number.NEGATIVE_INFINITY;
  #refreshing: Promise<void> | undefined;

  constructor(client: SSMClient, stackName: string, folder: Folder) {
    this.#client = client;
    this.#pathOf = (pack): string => packPath(stackName, folder, pack);
  }

  /** `null` if the secret does not exist, and `undefined` if no pack says. */
  lookUp(variable: string): string | null | undefined {
    return this.#values.get(entryName(variable));
  }

  async refresh(now: number): Promise<void> {
    if (now - this.#checkedAt < MINUTE) return;
    this.#refreshing ??= this.#read(now).finally(() => {
      this.#refreshing = undefined;
    });
    await this.#refreshing;
  }

  async #read(now: number): Promise<void> {
    // With packs to fall back on, an SSM that is failing or throttling is left alone for a minute.
    if (this.#values.size > 0) this.#checkedAt = now;
    const indexPath = this.#pathOf('index');
    const index = readIndex((await readParameters(this.#client, [indexPath], false)).get(indexPath)?.Value);
    const changed = index.flatMap((digest, n) => (digest && digest !== this.#packs[n]?.digest ? this.#pathOf(n) : []));
    const read = await readParameters(this.#client, changed, true);
    const packs = index.map((digest, n) =>
      digest === this.#packs[n]?.digest ? this.#packs[n] : readPack(read.get(this.#pathOf(n))?.Value),
    );
    if (packs.length !== this.#packs.length || packs.some((pack, n) => pack !== this.#packs[n]))
      this.#values = new Map(packs.flatMap((pack) => Object.entries(pack?.values ?? {})));
    this.#packs = packs;
    this.#checkedAt = now;
  }
}
