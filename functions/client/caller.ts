import { clamp } from '../common/numbers.ts';
import { MINUTE, SECOND } from '../common/time.ts';
import type { Verdict } from '../providers/replies/classify.ts';
import { releaseMonitorSockets } from './background.ts';
import { type Clock, sleep, systemClock } from './clock.ts';
import { Gate } from './gate.ts';
import { callMonitor, type Monitor, type MonitorFetch, TIMEOUT_MS } from './monitor.ts';
import { isRetried, type Refused, readRefusal, statusOfError } from './refusal.ts';
import { Reporter } from './reporter.ts';
import { SuccessWatch } from './success.ts';

export interface CanaryOptions {
  /** The monitor's address. */
  url: string;
  /** The project's name in the monitor's config. */
  project: string;
  /** The value of that project's `QUOTA_CANARY_TOKEN_…`. */
  token: string;
  /** Requests sent for one call, at most. Default 4. */
  maxAttempts?: number;
  /** The time that one call may spend waiting, at the gate, for a refusal's body and between attempts. Default 2 minutes. */
  maxWaitMs?: number;
  /** Names this process among those that share a ramp. Random by default. */
  clientId?: string;
  /** Names this application in warnings and reports, as one of those that use the quota. Up to 64 characters. */
  service?: string;
  /** Called when the monitor cannot be reached or refuses the token. Calls go on regardless. */
  onError?: (error: Error) => void;
  fetch?: typeof fetch;
  clock?: Clock;
}

/** One call to a model, as `fetch` or the proxy makes it. */
export interface Call<Reply> {
  model: string;
  url: string;
  signal: AbortSignal | undefined;
  keys(): (string | undefined)[];
  canResend(): boolean;
  send(): Promise<{ reply: Reply; status: number; retryAfter: string | undefined }>;
  /** As much of the body as comes in that time, which the caller can still read afterwards. */
  peek(reply: Reply, withinMs: number): Promise<string>;
  discard(reply: Reply): void;
  /** The reply to hand on, whose body `watch` is to see. */
  watch(reply: Reply, watch: SuccessWatch): Reply;
}

export interface Caller {
  clock: Clock;
  /** Gives the last reply, or throws `GateError`. */
  make<Reply>(call: Call<Reply>): Promise<Reply>;
  flush(): Promise<void>;
}

const FIRST_BACKOFF_MS = 2 * SECOND;
const LONGEST_BACKOFF_MS = MINUTE;
/** Google's hint is rounded down. */
const HINT_MARGIN_MS = SECOND;
/** A refusal's body comes with its headers or just after, so even a call with no time left waits a moment for it. */
const BODY_WAIT_MS = { least: 100, most: 2 * SECOND };

function retryDelayMs(attempt: number, hintSeconds: number | null, random: number): number {
  const backoffMs = Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 4 ** (attempt - 1));
  return hintSeconds === null
    ? backoffMs * (0.5 + random)
    : hintSeconds * SECOND + HINT_MARGIN_MS + random * Math.min(backoffMs, 10 * SECOND);
}

/** Reports what calls meet, follows the monitor's gate, and is the one retry layer. */
export function createCaller(options: Omit<CanaryOptions, 'fetch'> & { fetch: MonitorFetch }): Caller {
  const { url, project, token, onError, fetch, maxAttempts = 4, maxWaitMs = 2 * MINUTE, clock = systemClock } = options;
  const monitor: Monitor = {
    project,
    clientId: options.clientId ?? clock.random().toString(36).slice(2, 12),
    service: options.service?.slice(0, 64),
    clock,
    call: (path, body) => callMonitor({ url, token, onError, fetch }, path, body),
  };
  releaseMonitorSockets();
  const models = new Map<string, { gate: Gate; reporter: Reporter }>();
  const uncounted = new Set<SuccessWatch>();

  function stateOf(model: string): { gate: Gate; reporter: Reporter } {
    const state = models.get(model) ?? { gate: new Gate(monitor, model), reporter: new Reporter(monitor, model) };
    models.set(model, state);
    return state;
  }

  function noteRefusal(call: Call<unknown>, refused: Refused, sentAt: number): Verdict {
    const { gate, reporter } = stateOf(call.model);
    const { verdict, seen } = readRefusal(refused, { url: call.url, keys: call.keys(), sentAt, now: clock.now() });
    gate.noteRefusal(verdict);
    if (seen) reporter.add(seen);
    return verdict;
  }

  function watchSuccess(call: Call<unknown>, sentAt: number): SuccessWatch {
    const { gate, reporter } = stateOf(call.model);
    gate.noteSuccess(sentAt);
    const watch = new SuccessWatch(clock, {
      passed(inputTokens): void {
        uncounted.delete(watch);
        reporter.add({ status: 200, cause: 'ok', sentAt, inputTokens });
      },
      failed(body): void {
        uncounted.delete(watch);
        noteRefusal(call, { status: statusOfError(body, clock.now()), body, retryAfter: undefined }, sentAt);
      },
    });
    uncounted.add(watch);
    return watch;
  }

  async function make<Reply>(call: Call<Reply>): Promise<Reply> {
    const [{ gate }, { signal }] = [stateOf(call.model), call];
    let waitLeftMs = maxWaitMs;
    for (let attempt = 1; ; attempt++) {
      signal?.throwIfAborted();
      const readyAt = clock.now();
      if (!gate.isOpen()) await gate.admit(readyAt + waitLeftMs, signal);
      const sentAt = clock.now();
      // A network error is thrown on untouched: the request may have been served.
      const { reply, status, retryAfter } = await call.send();
      waitLeftMs -= sentAt - readyAt;
      if (status < 400) return status >= 200 && status < 300 ? call.watch(reply, watchSuccess(call, sentAt)) : reply;
      const refusedAt = clock.now();
      const body = await call.peek(reply, clamp(waitLeftMs, BODY_WAIT_MS.least, BODY_WAIT_MS.most));
      const verdict = noteRefusal(call, { status, body, retryAfter }, sentAt);
      const delayMs = retryDelayMs(attempt, verdict.retryAfterSeconds, clock.random());
      waitLeftMs -= clock.now() - refusedAt + delayMs;
      if (!isRetried(verdict) || !(attempt < maxAttempts) || waitLeftMs < 0 || !call.canResend()) return reply;
      // Nobody will read this one, and a body that stalls would hold its connection.
      call.discard(reply);
      await sleep(clock, delayMs, signal);
    }
  }

  async function flush(): Promise<void> {
    // The reports' own sockets do not keep the process alive.
    const letGo = clock.timer(TIMEOUT_MS + SECOND, () => undefined, false);
    for (const watch of uncounted) watch.end();
    await Promise.all([...models.values()].map(({ reporter }) => reporter.flush()));
    letGo();
  }

  return { clock, make, flush };
}
