/** Shares the result of a slow read for a while. A read that fails is not kept. */
export class Memo<T> {
  readonly #kept = new Map<string, { from: number; until: number; value: Promise<T> }>();

  get(key: string, now: number, keepMs: number, read: () => Promise<T>): Promise<T> {
    for (const [other, { from, until }] of this.#kept) if (now < from || now >= until) this.#kept.delete(other);
    const entry = this.#kept.get(key) ?? { from: now, until: now + keepMs, value: read() };
    this.#kept.set(key, entry);
    entry.value.catch(() => this.#kept.delete(key));
    return entry.value;
  }
}
