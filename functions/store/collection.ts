import { randomUUID } from 'node:crypto';
import pLimit, { type LimitFunction } from 'p-limit';
import type * as z from 'zod/mini';
import { clamp } from '../common/numbers.ts';
import { FORMAT } from './layout.ts';
import { DamagedRowError, readRow } from './read-row.ts';
import { isFromTheFuture, rewind } from './rewind.ts';
import type { Due, Key, Range, Row, Table } from './table.ts';

/** A new value, and when its job should next run: `null` for never, left out for no change. */
export interface Write<T> {
  value: T;
  dueAt?: number | null;
  stuckSince?: number | null;
}

interface Home<T> {
  table: Table;
  now(): number;
  keepMs: number;
  schema: z.ZodMiniType<T>;
  empty(id: string): T;
  onDamaged(error: Error): void;
}

export const MOST_CONFLICTS = 100;
/** Up to this many, reading each costs less than reading their whole range. */
const MOST_READ_SINGLY = 25;
const FEW = 3;
const ROWS_IN_A_READ_UNIT = 4;

/** One row, as last read or written through this handle. */
export class Item<T> {
  readonly #home: Home<T>;
  readonly #key: Key;
  #row: Row | undefined;
  value: T;
  /** It was written by a clock that was ahead of this one. */
  isRewound = false;

  constructor(home: Home<T>, key: Key, row: Row | undefined) {
    this.#home = home;
    this.#key = key;
    this.value = this.#load(row);
  }

  #load(stored: Row | undefined): T {
    const { schema, empty, keepMs } = this.#home;
    const [now, writtenAt] = [this.#home.now(), (stored?.expiresAt ?? 0) - keepMs];
    this.isRewound = isFromTheFuture(writtenAt, now);
    this.#row = stored && this.isRewound ? { ...stored, due: stored.due && { at: now, setAt: now } } : stored;
    return this.#row ? readRow(this.#row, schema, this.isRewound ? rewind(writtenAt, now) : undefined) : empty(this.id);
  }

  get id(): string {
    return this.#key.sk;
  }

  get exists(): boolean {
    return this.#row !== undefined;
  }

  get due(): Due | null {
    return this.#row?.due ?? null;
  }

  async reload(): Promise<void> {
    this.value = this.#load(await this.#home.table.get(this.#key));
  }

  #dueAfter({ dueAt = this.due?.at ?? null, stuckSince = this.due?.stuckSince ?? null }: Write<T>): Due | null {
    if (dueAt === null) return null;
    // An unchanged time leaves the index alone, which saves two of the write's three units.
    const setAt = dueAt === this.due?.at ? this.due.setAt : this.#home.now();
    return { at: dueAt, setAt, ...(stuckSince !== null && { stuckSince }) };
  }

  /** Writes unless someone else has since; then it reloads, and says so. */
  async tryWrite(write: Write<T>): Promise<boolean> {
    const { table, now, keepMs } = this.#home;
    const revision = randomUUID().slice(-17);
    const row = {
      pk: this.#key.pk,
      sk: this.#key.sk,
      format: FORMAT,
      data: JSON.stringify(write.value),
      revision,
      due: this.#dueAfter(write),
      expiresAt: now() + keepMs,
    };
    if (!(await table.put(row, this.#row?.revision ?? null))) {
      await this.reload();
      return false;
    }
    this.#row = row;
    this.isRewound = false;
    this.value = write.value;
    return true;
  }

  /** Applies `decide` to the latest value, again if a rival wrote first. Says whether it wrote. */
  async change(decide: (value: T) => Write<T> | undefined): Promise<boolean> {
    for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
      const write = decide(this.value);
      if (!write) return false;
      if (await this.tryWrite(write)) return true;
    }
    throw new Error(`Gave up on ${this.#key.pk} ${this.id} after ${MOST_CONFLICTS} conflicting writes.`);
  }
}

/** The rows of one partition, all of one type. */
export class Collection<T> {
  readonly #home: Home<T>;
  readonly #pk: string;
  readonly #turns = new Map<string, LimitFunction>();

  constructor(pk: string, home: Home<T>) {
    this.#pk = pk;
    this.#home = home;
  }

  async open(id: string): Promise<Item<T>> {
    const key = { pk: this.#pk, sk: id };
    return new Item(this.#home, key, await this.#home.table.get(key));
  }

  /** For a row that many jobs change at once: those of this process take turns instead of colliding. */
  async inTurn<R>(id: string, use: (item: Item<T>) => Promise<R>): Promise<R> {
    const turns = this.#turns.get(id) ?? pLimit(1);
    this.#turns.set(id, turns);
    return turns(async () => use(await this.open(id)));
  }

  async read(id: string): Promise<T> {
    return (await this.open(id)).value;
  }

  /** Some of about `outOf` rows. Those that do not exist may be left out, and others may be included. */
  async readMany(ids: string[], outOf: number): Promise<Map<string, T>> {
    if (ids.length <= clamp(outOf / ROWS_IN_A_READ_UNIT, FEW, MOST_READ_SINGLY))
      return new Map(await Promise.all(ids.map(async (id) => [id, await this.read(id)] as const)));
    const sorted = ids.toSorted();
    return this.all({ from: sorted[0], until: sorted.at(-1) });
  }

  /** Writes only if there is no such row yet, and says whether it did. */
  async create(id: string, write: Write<T>): Promise<boolean> {
    return new Item(this.#home, { pk: this.#pk, sk: id }, undefined).tryWrite(write);
  }

  async *items(range?: Range, isWanted?: (id: string) => boolean): AsyncIterable<Item<T>> {
    for await (const row of this.#home.table.query(this.#pk, range)) {
      // DynamoDB deletes expired rows late.
      if (row.expiresAt <= this.#home.now() || isWanted?.(row.sk) === false) continue;
      try {
        yield new Item(this.#home, { pk: row.pk, sk: row.sk }, row);
      } catch (error) {
        // One damaged row must not hide all the others.
        if (!(error instanceof DamagedRowError)) throw error;
        this.#home.onDamaged(error);
      }
    }
  }

  async all(range?: Range, isWanted?: (id: string) => boolean): Promise<Map<string, T>> {
    const values = new Map<string, T>();
    for await (const { id, value } of this.items(range, isWanted)) values.set(id, value);
    return values;
  }
}
