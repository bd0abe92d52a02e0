import pLimit from 'p-limit';
import { SECOND } from '../../functions/common/time.ts';
import { laneOf, type Queue, type Queued } from '../../functions/jobs/job.ts';

const ATTEMPTS = 5;
const RETRY_MS = 5 * SECOND;

/** Stands in for SQS. What it holds dies with the process, and the first tick after a restart queues it again. */
export class TimerQueue implements Queue {
  readonly #run: (queued: Queued) => Promise<void>;
  readonly #onError: (queued: Queued, error: unknown) => void;
  readonly #lanes = { probe: pLimit(100), work: pLimit(8), observe: pLimit(1) };
  readonly #timers = new Set<NodeJS.Timeout>();
  readonly #running = new Set<Promise<void>>();
  #stopped = false;

  constructor(run: (queued: Queued) => Promise<void>, onError: (queued: Queued, error: unknown) => void) {
    this.#run = run;
    this.#onError = onError;
  }

  async send(jobs: Queued[]): Promise<void> {
    for (const queued of jobs) {
      // No tick would bring an application's report back, so it is stored before it is acknowledged.
      if (queued.job.kind === 'observe') await this.#lanes.observe(() => this.#run(queued));
      else this.#schedule(queued, queued.at, 1);
    }
  }

  #schedule(queued: Queued, at: number, attempt: number): void {
    if (this.#stopped) return;
    const start = (): void => {
      this.#timers.delete(timer);
      const running = this.#lanes[laneOf(queued.job)](() => (this.#stopped ? undefined : this.#run(queued)))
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
