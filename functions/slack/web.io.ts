import { ErrorCode, type FetchFunction, LogLevel, type WebAPICallError, WebClient } from '@slack/web-api';
import { redact } from '../common/redact.ts';
import { SECOND } from '../common/time.ts';
import { type Message, simplerForms } from './blocks.ts';
import type { Chat, SendFailure, Sent, Thread } from './chat.ts';
import { SEND_TIMEOUT_MS } from './chat.ts';

export interface SlackAccess {
  token(): Promise<string | undefined>;
  apiUrl: string | undefined;
  fetch: FetchFunction;
}

const NO_THREAD = /^restricted_action_(?:thread_locked|non_threadable_channel)$/;
const BAD_BLOCKS = /^(?:invalid_blocks|invalid_blocks_format|msg_blocks_too_long)$/;
const GONE = /^(?:message_not_found|thread_not_found|cant_update_message|edit_window_closed|cannot_reply_to_message)$/;
const TOO_FAST = /^(?:ratelimited|rate_limited|message_limit_exceeded)$/;
const UNSTATED_WAIT_MS = 30 * SECOND;

export function slackClient(token: string, access: Omit<SlackAccess, 'token'>): WebClient {
  // By default the client resends for half an hour, duplicating posts, and sleeps through rate limits.
  return new WebClient(token, {
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: SEND_TIMEOUT_MS,
    logLevel: LogLevel.ERROR,
    fetch: access.fetch,
    slackApiUrl: access.apiUrl,
  });
}

export function refusalOf(thrown: unknown, token: string): SendFailure {
  const error = thrown as WebAPICallError;
  if (error.code === ErrorCode.RateLimitedError)
    return { ok: false, error: 'ratelimited', retryAfterMs: error.retryAfter * SECOND };
  const code = redact(error.code === ErrorCode.PlatformError ? String(error.data.error) : error.message, [token]);
  return {
    ok: false,
    error: code,
    gone: GONE.test(code),
    retryAfterMs: TOO_FAST.test(code) ? UNSTATED_WAIT_MS : undefined,
  };
}

export class SlackChat implements Chat {
  readonly #access: SlackAccess;

  constructor(access: SlackAccess) {
    this.#access = access;
  }

  async post(channel: string, message: Message, thread?: Thread): Promise<Sent> {
    // In a thread, @channel and @here notify nobody.
    const callsEveryone = /<!(?:channel|here)>/.test(message.text);
    const sent = await this.#post(channel, message, callsEveryone ? undefined : thread);
    return !sent.ok && NO_THREAD.test(sent.error) ? this.#post(channel, message) : sent;
  }

  #post(channel: string, message: Message, thread?: Thread): Promise<Sent> {
    const options = { channel, unfurl_links: false, unfurl_media: false };
    return this.#send(message, (client, content) => {
      if (!thread) return client.chat.postMessage({ ...options, ...content });
      const reply = { ...options, ...content, thread_ts: thread.ts };
      return client.chat.postMessage(thread.broadcast ? { ...reply, reply_broadcast: true } : reply);
    });
  }

  edit(channel: string, ts: string, message: Message): Promise<Sent> {
    return this.#send(message, (client, content) => client.chat.update({ channel, ts, ...content }));
  }

  async #send(
    message: Message,
    call: (client: WebClient, content: Pick<Message, 'text' | 'blocks'>) => Promise<{ channel?: string; ts?: string }>,
  ): Promise<Sent> {
    const token = await this.#access.token();
    if (!token) return { ok: false, error: 'SLACK_BOT_TOKEN is not set' };
    const client = slackClient(token, this.#access);
    let refusal: SendFailure = { ok: false, error: 'nothing to send' };
    for (const form of simplerForms(message)) {
      try {
        const { channel = '', ts = '' } = await call(client, form);
        return { ok: true, channel, ts };
      } catch (error) {
        refusal = refusalOf(error, token);
        if (!BAD_BLOCKS.test(refusal.error)) break;
      }
    }
    return refusal;
  }
}
