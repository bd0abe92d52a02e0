import { SECOND } from '../common/time.ts';
import type { Clock } from './clock.ts';

const MOST_CHARACTERS = 256 * 1024;

const INPUT_TOKENS = /"(?:promptTokenCount|prompt_tokens|total_input_tokens)": ?(\d{1,9})\D/;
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

/** Reads a success's count of input tokens from a copy, off the caller's path. 0 if it does not come soon. */
export async function peekInputTokens(response: Response, clock: Clock): Promise<number> {
  // A copy of node-fetch's body would stall the original once its buffer is full.
  if (!response.body?.getReader) return 0;
  const text = await peekBody(response, clock, TOKENS_WAIT_MS, undefined, INPUT_TOKENS).catch(() => '');
  return Number(INPUT_TOKENS.exec(text)?.[1] ?? 0);
}
