import { SECOND, startOfMinute } from '../common/time.ts';
import type { Outcome } from '../detection/causes.ts';
import type { Monitor } from './monitor.ts';

export interface Seen {
  status: number;
  cause: Outcome;
  sentAt: number;
  body?: string | undefined;
  retryAfter?: string | undefined;
  inputTokens?: number;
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
    const replaces = seen.cause === 'ok' ? seen.sentAt < (earlier?.sentAt ?? 0) : seen.sentAt >= (earlier?.sentAt ?? 0);
    if (earlier)
      Object.assign(earlier, replaces ? seen : {}, {
        count: earlier.count + 1,
        inputTokens: (earlier.inputTokens ?? 0) + (seen.inputTokens ?? 0),
      });
    else if (this.#pending.size < MOST_PENDING) this.#pending.set(key, { ...seen, count: 1 });
    const { clock } = this.#monitor;
    const at = Math.max(
      clock.now() + (seen.cause === 'ok' ? SUCCESS_DELAY_MS : REFUSAL_DELAY_MS),
      this.#sentAt + SHORTEST_GAP_MS,
    );
    if (this.#timer && this.#timer.at <= at) return;
    this.#timer?.cancel();
    this.#timer = { at, cancel: clock.timer(at - clock.now(), () => void this.flush(), true) };
  }

  async flush(): Promise<void> {
    this.#timer?.cancel();
    this.#timer = undefined;
    const { project, service, clock } = this.#monitor;
    const reports = [...this.#pending.values()].map(({ status, body, retryAfter, count, sentAt, inputTokens }) => ({
      project,
      service,
      model: this.#model,
      status,
      body,
      retryAfter,
      count,
      inputTokens: inputTokens || undefined,
      at: new Date(sentAt).toISOString(),
    }));
    this.#pending = new Map();
    if (reports.length > 0) {
      this.#sentAt = clock.now();
      const earlier = this.#sending;
      this.#sending = this.#monitor.call('/v1/observations', reports).then(() => earlier);
    }
    await this.#sending;
  }
}
