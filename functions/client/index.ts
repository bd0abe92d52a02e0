import { isStream, peekBody, watchCopy, watchStream } from './body.ts';
import { canResend, type FetchInput, keysOf, modelOf, urlOf } from './call.ts';
import { type CanaryOptions, createCaller } from './caller.ts';

export type { Cause } from '../detection/causes.ts';
export type { CanaryOptions } from './caller.ts';
export type { Clock } from './clock.ts';
export { GateError } from './gate.ts';

export type CanaryFetch = typeof fetch & {
  /** Sends the reports that are still waiting, and waits for those under way. Await it before a short-lived process ends. */
  flush(): Promise<void>;
};

/** A `fetch` for Gemini calls that reports what they meet, follows the monitor's gate, and is the one retry layer. */
export function createCanaryFetch(options: CanaryOptions): CanaryFetch {
  // Taken now, so that the wrapper can itself be installed as the global `fetch`.
  const send = options.fetch ?? globalThis.fetch.bind(globalThis);
  const { clock, make, flush } = createCaller({ ...options, fetch: send });
  const copiesBeingRead = new Set<Promise<unknown>>();

  async function canaryFetch(input: FetchInput, init?: RequestInit): Promise<Response> {
    const model = await modelOf(input, init);
    if (model === undefined) return send(input, init);
    const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    const url = urlOf(input);
    return make<Response>({
      model,
      url,
      signal,
      keys: () => keysOf(input, init),
      canResend: () => canResend(init),
      async send() {
        // A clone can lose its signal.
        const reply = await (input instanceof Request ? send(input.clone(), { ...init, signal }) : send(input, init));
        return {
          reply,
          status: reply.status,
          retryAfter: reply.ok ? undefined : (reply.headers.get('retry-after') ?? undefined),
        };
      },
      peek: (reply, withinMs) => peekBody(reply, clock, withinMs, signal),
      discard: (reply) => void reply.body?.cancel?.().catch(() => undefined),
      watch(reply, watch): Response {
        // The body of node-fetch is no web stream, and a copy of it would stall the original.
        if (!reply.body?.getReader) watch.end();
        else if (isStream(url, reply)) return watchStream(reply, reply.body, watch);
        else {
          const reading: Promise<unknown> = watchCopy(reply, clock, watch).then(() => copiesBeingRead.delete(reading));
          copiesBeingRead.add(reading);
        }
        return reply;
      },
    });
  }

  return Object.assign(canaryFetch, {
    async flush(): Promise<void> {
      if (copiesBeingRead.size > 0) await Promise.all(copiesBeingRead);
      await flush();
    },
  });
}
