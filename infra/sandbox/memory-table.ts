import type { Due, Key, Range, Row, Table } from '../../functions/store/table.ts';

const MOST_ITEM_BYTES = 400 * 1024;

/** A table for simulations, held to the same contract as DynamoDB by the same tests. */
export class MemoryTable implements Table {
  readonly #partitions = new Map<string, Map<string, Row>>();
  readonly #due = new Set<Row>();

  async get({ pk, sk }: Key): Promise<Row | undefined> {
    return this.#partitions.get(pk)?.get(sk);
  }

  async put(row: Row, replaces: string | null): Promise<boolean> {
    if (Buffer.byteLength(row.data) > MOST_ITEM_BYTES)
      throw new Error('Item size has exceeded the maximum allowed size');
    const partition = this.#partitions.get(row.pk) ?? new Map<string, Row>();
    const stored = partition.get(row.sk);
    if ((stored?.revision ?? null) !== replaces && stored?.revision !== row.revision) return false;
    this.#partitions.set(row.pk, partition.set(row.sk, row));
    if (stored) this.#due.delete(stored);
    if (row.due) this.#due.add(row);
    return true;
  }

  async *query(pk: string, { from, until, newestFirst }: Range = {}): AsyncIterable<Row> {
    const rows = [...(this.#partitions.get(pk)?.values() ?? [])]
      .filter(({ sk }) => sk >= (from ?? sk) && sk <= (until ?? sk))
      .sort((a, b) => (a.sk < b.sk ? -1 : 1));
    yield* newestFirst ? rows.reverse() : rows;
  }

  async due(until: number): Promise<(Key & { due: Due })[]> {
    const rows = [...this.#due].flatMap(({ pk, sk, due }) => (due && due.at <= until ? [{ pk, sk, due }] : []));
    return rows.sort((a, b) => a.due.at - b.due.at);
  }
}
