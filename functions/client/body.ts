import { SECOND } from '../common/time.ts';
import type { Clock } from './clock.ts';
import { INPUT_TOKENS, type SuccessWatch } from './success.ts';

const MOST_CHARACTERS = 256 * 1024;

const TOKENS_WAIT_MS = 2 * SECOND;

/** As much of a copy of the body as arrives within `withinMs`, or until it matches `enough`. An abort rejects, as it would from `fetch`. */
export async function peekBody(
  response: Response,
  clock: Clock,
  withinMs: number,
  signal: AbortSignal | undefined,
  enough?: RegExp,
): Promise<string> {
  signal?.throwIfAborted();
  const copy = response.clone();
  const reader = copy.body?.getReader?.();
  // The body of node-fetch is no web stream.
  if (!reader) return copy.text().catch(() => '');
  // Cancelling ends the read under way at once, but itself settles only when the original is done with too.
  const stop = (): void => void reader.cancel().catch(() => undefined);
  const cancelTimer = clock.timer(withinMs, stop, false);
  signal?.addEventListener('abort', stop);
  const decoder = new TextDecoder();
  let text = '';
  try {
    for (let part = await reader.read(); !part.done && text.length < MOST_CHARACTERS; part = await reader.read()) {
      text += decoder.decode(part.value, { stream: true });
      if (enough?.test(text.slice(-part.value.length - 50))) break;
    }
  } catch {
    // A body that is cut off still has its status, and whatever came first.
  }
  cancelTimer();
  signal?.removeEventListener('abort', stop);
  stop();
  signal?.throwIfAborted();
  return text;
}

/** Reads a copy of a success as far as its count of input tokens, off the caller's path. */
export async function watchCopy(response: Response, clock: Clock, watch: SuccessWatch): Promise<void> {
  watch.push(await peekBody(response, clock, TOKENS_WAIT_MS, undefined, INPUT_TOKENS).catch(() => ''));
  watch.end();
}

export function isStream(url: string, { headers }: Response): boolean {
  return url.includes(':streamGenerateContent') || /^text\/event-stream/i.test(headers.get('content-type') ?? '');
}

/** The same response, seen as the caller reads it. A copy would hold all that the caller has yet to read, and outlive a cancel. */
export function watchStream(response: Response, body: ReadableStream<Uint8Array>, watch: SuccessWatch): Response {
  const [reader, decoder] = [body.getReader(), new TextDecoder()];
  const watched = new ReadableStream<Uint8Array>(
    {
      async pull(controller): Promise<void> {
        const { done, value } = await reader.read().catch((error) => {
          watch.end();
          throw error;
        });
        if (done) watch.end();
        else watch.push(decoder.decode(value, { stream: true }));
        return done ? controller.close() : controller.enqueue(value);
      },
      cancel(reason): Promise<void> {
        watch.end();
        return reader.cancel(reason);
      },
    },
    { highWaterMark: 0 },
  );
  const { url, redirected } = response;
  return Object.defineProperties(new Response(watched, response), {
    url: { value: url },
    redirected: { value: redirected },
  });
}
