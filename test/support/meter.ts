import { sum } from '../../functions/common/numbers.ts';
import { DAY } from '../../functions/common/time.ts';
import { laneOf } from '../../functions/jobs/job.ts';
import {
  dollarsFor,
  GOOGLE_READ_SECONDS,
  JOB_SECONDS,
  MEMORY_MB,
  MONTH_DAYS,
  monthlyReads,
  PER,
} from '../../functions/planning/cost.ts';
import { batchesOf } from '../../functions/probing/batches.ts';
import { MemoryTable } from '../../infra/sandbox/memory-table.ts';
import { seededRandom } from '../../infra/sandbox/random.ts';
import { at, configOf, Story } from './story.ts';

/** The names of an item's attributes, its numbers and its revision. */
const ITEM_OVERHEAD_BYTES = 120;
const INDEX_ENTRY_BYTES = 110;

const bytesOf = (row) => (row ? Buffer.byteLength(row.pk + row.sk + row.data) + ITEM_OVERHEAD_BYTES : 1);

/** Counts units as DynamoDB bills them. */
export class MeteredTable extends MemoryTable {
  readUnits = 0;
  writeUnits = 0;
  storedBytes = 0;
  /** Told of every write to an item, also one whose condition failed. */
  onWrite = () => undefined;

  async get(key) {
    const row = await super.get(key);
    this.readUnits += Math.ceil(bytesOf(row) / 4096);
    return row;
  }

  async put(row, replaces) {
    const old = await super.get(row);
    const written = await super.put(row, replaces);
    const indexWrites =
      written && JSON.stringify(old?.due ?? null) !== JSON.stringify(row.due)
        ? Number(Boolean(old?.due)) + Number(Boolean(row.due))
        : 0;
    const units = Math.ceil(Math.max(bytesOf(old), bytesOf(row)) / 1024);
    this.onWrite(row, units);
    this.writeUnits += units + indexWrites;
    // Storage is billed at 100 bytes more for each item.
    if (written && !old) this.storedBytes += bytesOf(row) + 100;
    return written;
  }

  async *query(pk, range) {
    let bytes = 1;
    for await (const row of super.query(pk, range)) {
      bytes += bytesOf(row);
      yield row;
    }
    this.readUnits += Math.ceil(bytes / 4096);
  }

  async due(until) {
    const rows = await super.due(until);
    this.readUnits += Math.ceil((1 + rows.length * INDEX_ENTRY_BYTES) / 4096) / 2;
    return rows;
  }
}

/** A story that counts what AWS would bill. Each message is an invocation of its own, though SQS often joins them. */
export class Metered extends Story {
  #counts = { invocations: 0, gigabyteSeconds: 0, queueRequests: 0, logBytes: 0 };
  /** For each queued job, the message that it is in. */
  #messages = new WeakMap();
  #current;

  constructor(options) {
    super({ ...options, table: new MeteredTable() });
    const { queue } = this.runtime;
    const { send } = queue;
    queue.send = (jobs) => {
      for (const lane of ['probe', 'work']) {
        const batches = batchesOf(
          jobs.filter(({ job }) => laneOf(job) === lane),
          () => this.runtime.fleet,
        );
        this.#counts.queueRequests += Math.ceil(batches.length / 10);
        for (const batch of batches) for (const queued of batch.jobs) this.#messages.set(queued, batch);
      }
      return send(jobs);
    };
  }

  invoked(part, seconds) {
    this.#counts.invocations++;
    this.#counts.gigabyteSeconds += (MEMORY_MB[part] / 1024) * seconds;
  }

  /** Replies take 1.5 s on average, and vary as real ones do, since their spread is stored. */
  withLatency() {
    const { gemini } = this;
    const random = seededRandom(1);
    let lateMs = 0;
    this.runtime.now = () => this.clock.now() + lateMs;
    this.gemini = (url, request) => {
      lateMs = Math.round(request.method === 'GET' ? 300 : 300 - 1200 * Math.log(1 - random()));
      // The probes of a message wait side by side.
      const message = this.#current;
      this.#counts.gigabyteSeconds += (MEMORY_MB.probe / 1024) * (Math.max(0, lateMs - message.waitedMs) / 1000);
      message.waitedMs = Math.max(message.waitedMs, lateMs);
      return gemini(url, request);
    };
    const run = this.run.bind(this);
    this.run = async (queued) => {
      await run(queued);
      lateMs = 0;
    };
    return this;
  }

  run(queued) {
    this.#current = this.#messages.get(queued);
    if (this.#current.waitedMs === undefined) {
      this.#current.waitedMs = 0;
      this.invoked(laneOf(queued.job), JOB_SECONDS + (queued.job.kind === 'usage' ? GOOGLE_READ_SECONDS : 0));
      this.#counts.queueRequests += 2;
    }
    return super.run(queued);
  }

  tick() {
    this.invoked('tick', 2 * JOB_SECONDS);
    this.#counts.queueRequests += PER.idleMinute.queueRequests;
    this.#counts.logBytes += PER.tick.logBytes;
    return super.tick();
  }

  get usage() {
    const { readUnits, writeUnits, storedBytes } = this.runtime.store.table;
    return { ...this.#counts, readUnits, writeUnits, storedBytes, googleSeries: this.traffic.google.seriesReturned };
  }
}

/** A month of days like one whole, counted quota day. */
export async function countedMonth(projects, traffic) {
  const story = await new Metered({ projects, traffic, start: '07:00' }).withLatency().until('08:00');
  const before = story.usage;
  await story.until(at('08:00') + DAY);
  return Object.fromEntries(
    Object.entries(story.usage).map(([key, count]) => [key, MONTH_DAYS * (count - before[key])]),
  );
}

/** What reading usage adds in a month, for projects on Tier 2, which has the most series of the paid tiers. */
export async function countedReads(modelsOfEach) {
  const limits = { rpd: 20_000, rpm: 2000, tpm: 4_000_000 };
  const projects = (more) =>
    Object.fromEntries(
      modelsOfEach.map((count, index) => [
        `team-${index}`,
        {
          ...more(index),
          models: Object.fromEntries(Array.from({ length: count }, (_, n) => [`gemini-${n}-flash`, limits])),
        },
      ]),
    );
  const cloud = projects((index) => ({ cloudProject: `team-${index}-123456` }));
  const { targets } = configOf(cloud);
  const traffic = targets.map(({ project, model }) => ({
    project,
    model,
    from: at('00:00') - 15 * DAY,
    until: '99:00',
    perMinute: 3,
  }));
  const [reading, plain] = [await countedMonth(cloud, traffic), await countedMonth(projects(() => ({})))];
  const dollars = (billed) => sum(Object.values(dollarsFor(billed)));
  const planned = monthlyReads(targets);
  return {
    counted: {
      aws: dollars(reading) - dollars(plain),
      google: (planned.googleDollars * reading.googleSeries) / planned.series,
    },
    planned: { aws: dollars(planned.aws), google: planned.googleDollars },
  };
}
