import { clamp } from '../common/numbers.ts';
import { MINUTE, SECOND } from '../common/time.ts';
import { releaseMonitorSockets } from './background.ts';
import { peekBody, peekInputTokens } from './body.ts';
import { canResend, type FetchInput, keysOf, modelOf, urlOf } from './call.ts';
import { type Clock, sleep, systemClock } from './clock.ts';
import { Gate } from './gate.ts';
import { callMonitor, type Monitor, TIMEOUT_MS } from './monitor.ts';
import { isRetried, readRefusal } from './refusal.ts';
import { Reporter } from './reporter.ts';

export type { Cause } from '../detection/causes.ts';
export type { Clock } from './clock.ts';
export { GateError } from './gate.ts';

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

export type CanaryFetch = typeof fetch & {
  /** Sends the reports that are still waiting, and waits for those under way. Await it before a short-lived process ends. */
  flush(): Promise<void>;
};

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

/** A `fetch` for Gemini calls that reports what they meet, follows the monitor's gate, and is the one retry layer. */
export function createCanaryFetch(options: CanaryOptions): CanaryFetch {
  const { url, project, token, onError, maxAttempts = 4, maxWaitMs = 2 * MINUTE, clock = systemClock } = options;
  // Taken now, so that the wrapper can itself be installed as the global `fetch`.
  const send = options.fetch ?? globalThis.fetch.bind(globalThis);
  const clientId = options.clientId ?? clock.random().toString(36).slice(2, 12);
  const monitor: Monitor = {
    project,
    clientId,
    service: options.service?.slice(0, 64),
    clock,
    call: (path, body) => callMonitor({ url, token, onError, fetch: send }, path, body),
  };
  releaseMonitorSockets();
  const models = new Map<string, { gate: Gate; reporter: Reporter }>();

  async function canaryFetch(input: FetchInput, init?: RequestInit): Promise<Response> {
    const model = await modelOf(input, init);
    if (model === undefined) return send(input, init);
    const { gate, reporter } = models.get(model) ?? {
      gate: new Gate(monitor, model),
      reporter: new Reporter(monitor, model),
    };
    models.set(model, { gate, reporter });
    const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    let waitLeftMs = maxWaitMs;
    for (let attempt = 1; ; attempt++) {
      signal?.throwIfAborted();
      const readyAt = clock.now();
      if (!gate.isOpen()) await gate.admit(readyAt + waitLeftMs, signal);
      const sentAt = clock.now();
      // A network error is thrown on untouched: the request may have been served. A clone can lose its signal.
      const response = await (input instanceof Request ? send(input.clone(), { ...init, signal }) : send(input, init));
      waitLeftMs -= sentAt - readyAt;
      if (response.ok) {
        reporter.add({ status: 200, cause: 'ok', sentAt });
        if (response.body) reporter.addTokens(peekInputTokens(response, clock));
        gate.noteSuccess(sentAt);
      }
      if (response.status < 400) return response;
      const refusedAt = clock.now();
      const body = await peekBody(response, clock, clamp(waitLeftMs, BODY_WAIT_MS.least, BODY_WAIT_MS.most), signal);
      const { verdict, seen } = readRefusal(response, body, {
        url: urlOf(input),
        keys: keysOf(input, init),
        sentAt,
        now: clock.now(),
      });
      gate.noteRefusal(verdict);
      if (seen) reporter.add(seen);
      const delayMs = retryDelayMs(attempt, verdict.retryAfterSeconds, clock.random());
      waitLeftMs -= clock.now() - refusedAt + delayMs;
      if (!isRetried(verdict) || !(attempt < maxAttempts) || waitLeftMs < 0 || !canResend(init)) return response;
      // Nobody will read this one, and a body that stalls would hold its connection.
      response.body?.cancel?.().catch(() => undefined);
      await sleep(clock, delayMs, signal);
    }
  }

  const flush = async (): Promise<void> => {
    // The reports' own sockets do not keep the process alive.
    const letGo = clock.timer(TIMEOUT_MS + SECOND, () => undefined, false);
    await Promise.all([...models.values()].map(({ reporter }) => reporter.flush()));
    letGo();
  };
  return Object.assign(canaryFetch, { flush });
}
