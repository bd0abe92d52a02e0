import { SECOND } from '../common/time.ts';
import type { Message } from './blocks.ts';

/** A post that is given up on may still be accepted, and would then be repeated, so a slow Slack is waited for. */
export const SEND_TIMEOUT_MS = 30 * SECOND;

export type Sent =
  | { ok: true; channel: string; ts: string }
  | {
      ok: false;
      error: string;
      /** The message that was to be edited or replied to is gone, or closed to us. */
      gone?: boolean;
      /** Slack's own wait, when it limits our rate. */
      retryAfterMs?: number;
    };

export type SendFailure = Sent & { ok: false };

export interface Thread {
  ts: string;
  /** Show the reply in the channel too. */
  broadcast: boolean;
}

/** Where messages go. Each call is one attempt, and a failure is a result: the caller decides when to retry. */
export interface Chat {
  post(channel: string, message: Message, thread?: Thread): Promise<Sent>;
  edit(channel: string, ts: string, message: Message): Promise<Sent>;
}
