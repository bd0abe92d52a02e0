import pLimit from 'p-limit';
import { SECOND } from '../../functions/common/time.ts';
import { type JobOf, laneOf, type Queue, type Queued } from '../../functions/jobs/job.ts';

/** Runs a job, which calls `yieldTurn` when it starts to wait for another service. */
type Run = (queued: Queued, yieldTurn: () => void) => Promise<void>;

const ATTEMPTS = 5;
const RETRY_MS = 5 * SECOND;

/** Stands in for SQS. What it holds dies with the process, and the first tick after a restart queues it again. */
export class TimerQueue implements Queue {
  readonly #run: Run;
  readonly #onError: (queued: Queued, error: unknown) => void;
  /** Jobs that send have a lane of their own, and so do those that report. */
  readonly #lanes = { probe: pLimit(16), work: pLimit(8), send: pLimit(16), observe: pLimit(4) };
  /** For each target, the reports that are waiting for those before them to be stored, merged into one job. */
  readonly #reports = new Map<string, { waiting?: JobOf<'observe'>; stored: Promise<void> }>();
  readonly #timers = new Set<NodeJS.Timeout>();
  readonly #running = new Set<Promise<void>>();
  #stopped = false;

  constructor(run: Run, onError: (queued: Queued, error: unknown) => void) {
    this.#run = run;
    this.#onError = onError;
  }

  async send(jobs: Queued[]): Promise<void> {
    for (const queued of jobs) {
      // No tick would bring an application's report back, so it is stored before it is acknowledged.
      if (queued.job.kind === 'observe') await this.#store(queued, queued.job);
      else this.#schedule(queued, queued.at, 1);
    }
  }

  #store(queued: Queued, job: JobOf<'observe'>): Promise<void> {
    const line = this.#reports.get(job.target) ?? { stored: Promise.resolve() };
    this.#reports.set(job.target, line);
    if (line.waiting) line.waiting.reports.push(...job.reports);
    else {
      const start = (): Promise<void> =>
        this.#lanes.observe(() => {
          line.waiting = undefined;
          return this.#run(queued, () => undefined);
        });
      Object.assign(line, { waiting: job, stored: line.stored.then(start, start) });
    }
    return line.stored;
  }

  /** A lane limits the work on the database, so an address that hangs takes up none of it. */
  #inLane(queued: Queued): Promise<void> {
    const lane = ['send', 'forward', 'summary', 'post'].includes(queued.job.kind) ? 'send' : laneOf(queued.job);
    return new Promise((resolve, reject) => {
      const takeTurn = (yieldTurn: () => void): void => {
        const job = this.#stopped ? Promise.resolve() : this.#run(queued, yieldTurn);
        void job.then(resolve, reject).finally(yieldTurn);
      };
      void this.#lanes[lane](() => new Promise<void>(takeTurn));
    });
  }

  #schedule(queued: Queued, at: number, attempt: number): void {
    if (this.#stopped) return;
    const start = (): void => {
      this.#timers.delete(timer);
      const running = this.#inLane(queued)
        .catch((error) => {
          this.#onError(queued, error);
          if (attempt < ATTEMPTS) this.#schedule(queued, Date.now() + RETRY_MS, attempt + 1);
        })
        .finally(() => this.#running.delete(running));
      this.#running.add(running);
    };
    // Timers may fire a millisecond early.
    const timer = setTimeout(start, at > Date.now() ? at - Date.now() + 2 : 0);
    this.#timers.add(timer);
  }

  /** Lets the jobs under way finish, so that a message that is being sent is recorded too. */
  async stop(): Promise<void> {
    this.#stopped = true;
    for (const timer of this.#timers) clearTimeout(timer);
    await Promise.all(this.#running);
  }
}
