export interface Key {
  pk: string;
  sk: string;
}

/** When a row next needs its job to run. */
export interface Due {
  at: number;
  /** When `at` was set, so that a tick can tell what the tick before has queued. */
  setAt: number;
  /** Since when its message has failed to get out. */
  stuckSince?: number;
}

export interface Row extends Key {
  format: number;
  /** JSON. */
  data: string;
  /** Unique to each write. */
  revision: string;
  due: Due | null;
  expiresAt: number;
}

export interface Range {
  from?: string;
  until?: string;
  newestFirst?: boolean;
}

/** All that the monitor asks of a database. Every write is of one row. */
export interface Table {
  get(key: Key): Promise<Row | undefined>;
  /** Writes only if the stored revision is `replaces`, or with `null` if there is no row; says whether it did. */
  put(row: Row, replaces: string | null): Promise<boolean>;
  /** One partition, by sort key, both ends of the range included. */
  query(pk: string, range?: Range): AsyncIterable<Row>;
  /** May lag behind writes, so a job reads its row again before it acts. */
  due(until: number): Promise<(Key & { due: Due })[]>;
}
