import type { Clock } from './clock.ts';

const MOST_CHARACTERS = 256 * 1024;

/** As much of a copy of the body as arrives within `withinMs`. An abort rejects, as it would from `fetch`. */
export async function peekBody(
  response: Response,
  clock: Clock,
  withinMs: number,
  signal: AbortSignal | undefined,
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
    for (let part = await reader.read(); !part.done && text.length < MOST_CHARACTERS; part = await reader.read())
      text += decoder.decode(part.value, { stream: true });
  } catch {
    // A body that is cut off still has its status, and whatever came first.
  }
  cancelTimer();
  signal?.removeEventListener('abort', stop);
  stop();
  signal?.throwIfAborted();
  return text;
}
