import type { SSMClient } from '@aws-sdk/client-ssm';
import { unique } from '../common/lists.ts';
import { MINUTE } from '../common/time.ts';
import { PackCache } from './pack-cache.ts';
import { PACKED_FOLDERS } from './packs.ts';
import { type Folder, folderOf, secretPath } from './parameters.ts';
import { readParameters, stampOf } from './read-parameters.ts';

interface Cached {
  value: string | undefined;
  stamp: string;
  checkedAt: number;
}

const CACHED_MS = MINUTE;

/** A secret comes from its pack if it is in one, and otherwise from its own parameter. */
export class SsmSecrets {
  readonly #client: SSMClient;
  readonly #stackName: string;
  readonly #now: () => number;
  readonly #usesPacks: () => boolean;
  readonly #packs: Map<Folder, PackCache>;
  readonly #cache = new Map<string, Cached>();

  constructor(client: SSMClient, stackName: string, now: () => number, usesPacks = (): boolean => false) {
    this.#client = client;
    this.#stackName = stackName;
    this.#now = now;
    this.#usesPacks = usesPacks;
    this.#packs = new Map(PACKED_FOLDERS.map((folder) => [folder, new PackCache(client, stackName, folder)]));
  }

  async get(variable: string): Promise<string | undefined> {
    const path = secretPath(this.#stackName, variable);
    try {
      await this.load([variable]);
    } catch (error) {
      // While SSM fails, the last value is far more likely right than not.
      if (this.#packed(variable) === undefined && !this.#cache.has(path)) throw error;
    }
    const packed = this.#packed(variable);
    return packed === undefined ? this.#cache.get(path)?.value : (packed ?? undefined);
  }

  /** Refreshes several at once, since SSM allows few calls a second. */
  async load(variables: string[]): Promise<void> {
    await Promise.all(variables.map((variable) => this.#packsFor(variable)?.refresh(this.#now())));
    await this.#loadOwn(unique(variables).filter((variable) => this.#packed(variable) === undefined));
  }

  #packsFor(variable: string): PackCache | undefined {
    // Slack allows 3 s, so its requests wait for neither the config nor the packs.
    return variable.startsWith('SLACK_') || !this.#usesPacks() ? undefined : this.#packs.get(folderOf(variable));
  }

  #packed(variable: string): string | null | undefined {
    return this.#packsFor(variable)?.lookUp(variable);
  }

  async #loadOwn(variables: string[]): Promise<void> {
    const checkedAt = this.#now();
    const paths = variables.map((variable) => secretPath(this.#stackName, variable));
    const stale = paths.filter((path) => checkedAt - (this.#cache.get(path)?.checkedAt ?? 0) >= CACHED_MS);
    // Reading a version is free and decrypting is charged, so only what has changed is decrypted.
    const cached = stale.filter((path) => this.#cache.has(path));
    const versions = await readParameters(this.#client, cached, false);
    const changed = stale.filter((path) => this.#cache.get(path)?.stamp !== stampOf(versions.get(path)));
    const values = await readParameters(this.#client, changed, true);
    for (const path of stale) {
      const fresh = { value: values.get(path)?.Value, stamp: stampOf(values.get(path)) };
      this.#cache.set(path, { ...(changed.includes(path) ? fresh : (this.#cache.get(path) ?? fresh)), checkedAt });
    }
  }
}
