import { MINUTE } from '../common/time.ts';
import { errorInside, readFrames } from '../providers/replies/frames.ts';
import type { Clock } from './clock.ts';

export const INPUT_TOKENS = /"(?:promptTokenCount|prompt_tokens|total_input_tokens)": ?(\d{1,9})\D/;
/** In the model's own text a quote is escaped, so this spares nearly all parsing. */
const MAY_BE_ERROR = /(?<!\\)"(?:error|failed|PUP_LIMITED_DISABLED)"/;
const LONGEST_ERROR = 16 * 1024;
/** Enough for a count of tokens, or the start of a frame, that two pieces share. */
const OVERLAP = 64;
/** A reader may leave a stream without cancelling it. */
const LONGEST_UNCOUNTED_MS = 2 * MINUTE;

/** A stream may also be one JSON array, or end in an error that is no event. Either way each frame starts a line. */
function lastFrame(text: string): string {
  return text.slice([...text.matchAll(/\n(?=data:|[[,]?\{)/g)].at(-1)?.index ?? 0);
}

function errorIn(text: string): string | undefined {
  return errorInside([...readFrames(text), ...readFrames(lastFrame(text).replace(/^\s*[[,]|\]\s*$/g, ''))]);
}

/** Reads a reply that began as a success as it goes by, keeping only its latest frame. */
export class SuccessWatch {
  readonly #outcome: { passed(inputTokens: number): void; failed(error: string): void };
  readonly #cancelTimer: () => void;
  #tail = '';
  #inputTokens = 0;
  #counted: 'passed' | 'failed' | undefined;

  constructor(clock: Clock, outcome: { passed(inputTokens: number): void; failed(error: string): void }) {
    this.#outcome = outcome;
    this.#cancelTimer = clock.timer(LONGEST_UNCOUNTED_MS, () => this.end(), true);
  }

  /** An error counts as soon as it is whole, since a reader that meets one may read no further. */
  push(part: string): void {
    if (this.#counted === 'failed') return;
    const text = this.#tail + part;
    const frame = lastFrame(text);
    // A copy, since a slice would keep the whole of a large piece alive.
    this.#tail = structuredClone(frame.length > LONGEST_ERROR ? frame.slice(-OVERLAP) : frame);
    this.#inputTokens ||= Number(INPUT_TOKENS.exec(text)?.[1] ?? 0);
    const error = MAY_BE_ERROR.test(text) && errorIn(text);
    if (!error) return;
    this.#counted = 'failed';
    this.#cancelTimer();
    this.#outcome.failed(error);
  }

  /** A reply that was cut short was served all the same. */
  end(): void {
    if (this.#counted) return;
    this.#counted = 'passed';
    this.#cancelTimer();
    this.#outcome.passed(this.#inputTokens);
  }
}
