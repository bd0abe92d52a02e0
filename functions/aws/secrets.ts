import { GetParametersCommand, type Parameter, type SSMClient } from '@aws-sdk/client-ssm';
import { chunks, unique } from '../common/lists.ts';
import { MINUTE } from '../common/time.ts';
import { secretPath } from './parameters.ts';

interface Cached {
  value: string | undefined;
  /** Changes with every write, and when a parameter is deleted and made again. */
  stamp: string;
  checkedAt: number;
}

const CACHED_MS = MINUTE;
const NAMES_PER_CALL = 10;

function stampOf(parameter: Parameter | undefined): string {
  return `${parameter?.Version} ${parameter?.LastModifiedDate?.getTime()}`;
}

export class SsmSecrets {
  readonly #client: SSMClient;
  readonly #stackName: string;
  readonly #now: () => number;
  readonly #cache = new Map<string, Cached>();

  constructor(client: SSMClient, stackName: string, now: () => number) {
    this.#client = client;
    this.#stackName = stackName;
    this.#now = now;
  }

  async get(variable: string): Promise<string | undefined> {
    const path = secretPath(this.#stackName, variable);
    try {
      await this.load([variable]);
    } catch (error) {
      // While SSM fails, the last value is far more likely right than not.
      if (!this.#cache.has(path)) throw error;
    }
    return this.#cache.get(path)?.value;
  }

  /** Refreshes several at once, since SSM allows few calls a second. */
  async load(variables: string[]): Promise<void> {
    const checkedAt = this.#now();
    const paths = unique(variables).map((variable) => secretPath(this.#stackName, variable));
    const stale = paths.filter((path) => checkedAt - (this.#cache.get(path)?.checkedAt ?? 0) >= CACHED_MS);
    // Reading a version is free and decrypting is charged, so only what has changed is decrypted.
    const cached = stale.filter((path) => this.#cache.has(path));
    const versions = await this.#read(cached, false);
    const changed = stale.filter((path) => this.#cache.get(path)?.stamp !== stampOf(versions.get(path)));
    const values = await this.#read(changed, true);
    for (const path of stale) {
      const fresh = { value: values.get(path)?.Value, stamp: stampOf(values.get(path)) };
      this.#cache.set(path, { ...(changed.includes(path) ? fresh : (this.#cache.get(path) ?? fresh)), checkedAt });
    }
  }

  async #read(paths: string[], decrypt: boolean): Promise<Map<string | undefined, Parameter>> {
    const calls = chunks(paths, NAMES_PER_CALL).map(
      (names) => new GetParametersCommand({ Names: names, WithDecryption: decrypt }),
    );
    const replies = await Promise.all(calls.map((call) => this.#client.send(call)));
    return new Map(replies.flatMap((reply) => reply.Parameters ?? []).map((parameter) => [parameter.Name, parameter]));
  }
}
