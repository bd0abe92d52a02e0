import { SECOND, startOfMinute } from '../common/time.ts';
import type { Outcome } from '../detection/causes.ts';
import type { Monitor } from './monitor.ts';

export interface Seen {
  status: number;
  cause: Outcome;
  sentAt: number;
  body?: string | undefined;
  retryAfter?: string | undefined;
}

const SUCCESS_DELAY_MS = 30 * SECOND;
const REFUSAL_DELAY_MS = SECOND;
const SHORTEST_GAP_MS = 5 * SECOND;
/** With bodies of up to 8 KB, this keeps a request within the monitor's 256 KB. */
const MOST_PENDING = 20;

/** Counts what one model's calls meet, and sends the counts off the request path. A report that fails is dropped. */
export class Reporter {
  readonly #monitor: Monitor;
  readonly #model: string;
  #pending = new Map<string, Seen & { count: number }>();
  /** Input tokens that have yet to go out with some successes, and the bodies that are still being read for theirs. */
  #inputTokens = 0;
  readonly #reading = new Set<Promise<void>>();
  #timer: { at: number; cancel(): void } | undefined;
  #sentAt = Number.NEGATIVE_INFINITY;
  /** Settles when every report so far has been answered, or has failed. */
  #sending: Promise<unknown> | undefined;

  constructor(monitor: Monitor, model: string) {
    this.#monitor = monitor;
    this.#model = model;
  }

  add(seen: Seen): void {
    const key = `${startOfMinute(seen.sentAt)} ${seen.cause}`;
    const earlier = this.#pending.get(key);
    // Successes keep their earliest time and refusals their latest, so that neither can end an incident too soon.
    if (earlier) Object.assign(earlier, seen.cause === 'ok' ? {} : seen, { count: earlier.count + 1 });
    else if (this.#pending.size < MOST_PENDING) this.#pending.set(key, { ...seen, count: 1 });
    const { clock } = this.#monitor;
    const at = Math.max(
      clock.now() + (seen.cause === 'ok' ? SUCCESS_DELAY_MS : REFUSAL_DELAY_MS),
      this.#sentAt + SHORTEST_GAP_MS,
    );
    if (this.#timer && this.#timer.at <= at) return;
    this.#timer?.cancel();
    this.#timer = { at, cancel: clock.timer(at - clock.now(), () => void this.#send(), true) };
  }

  addTokens(counting: Promise<number>): void {
    const reading = counting.then((tokens) => {
      this.#inputTokens += tokens;
      this.#reading.delete(reading);
    });
    this.#reading.add(reading);
  }

  async flush(): Promise<void> {
    if (this.#reading.size > 0) await Promise.all(this.#reading);
    await this.#send();
  }

  async #send(): Promise<void> {
    this.#timer?.cancel();
    this.#timer = undefined;
    const { project, service, clock } = this.#monitor;
    const reports = [...this.#pending.values()].map(({ status, body, retryAfter, count, sentAt }) => {
      const inputTokens = (status === 200 && this.#inputTokens) || undefined;
      if (inputTokens) this.#inputTokens = 0;
      return {
        project,
        service,
        model: this.#model,
        status,
        body,
        retryAfter,
        count,
        inputTokens,
        at: new Date(sentAt).toISOString(),
      };
    });
    this.#pending = new Map();
    if (reports.length > 0) {
      this.#sentAt = clock.now();
      const earlier = this.#sending;
      this.#sending = this.#monitor.call('/v1/observations', reports).then(() => earlier);
    }
    await this.#sending;
  }
}
