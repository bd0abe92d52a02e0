import { parseJson } from '../../functions/common/json.ts';
import { MINUTE, SECOND } from '../../functions/common/time.ts';
import type { Block, Message } from '../../functions/slack/blocks.ts';
import { blockProblem } from './block-kit.ts';
import type { Canned, Incoming, StandIn } from './stand-in.ts';

export const SLACK_TOKEN = 'xoxb-sandbox-token-0000';

export interface SlackMessage extends Message {
  channel: string;
  ts: string;
  at: number;
  threadTs: string | undefined;
  broadcast: boolean;
  /** Whom it notifies, as in `!channel` or `@U123`. */
  notifies: string[];
  /** Set it to lock the message's thread. */
  locked?: boolean;
}

const POST_BURST = 5;
const UPDATES_A_MINUTE = 50;
const RESPONSE_USES = 5;

function accept(fields: object = {}): Canned {
  return { status: 200, body: { ok: true, ...fields } };
}

function refuse(error: string, status = 200): Canned {
  return { status, body: { ok: false, error } };
}

function tooFast(waitMs: number): Canned {
  return { ...refuse('ratelimited', 429), headers: { 'retry-after': String(Math.ceil(waitMs / SECOND)) } };
}

/** Slack's Web API and `response_url`s, refusing what Slack refuses. */
export class SlackStandIn {
  /** As they stand now, edits applied. Remove one to delete it. */
  readonly messages: SlackMessage[] = [];
  readonly answers: (Message & { url: string })[] = [];
  /** Every error that was answered. */
  readonly refusals: string[] = [];
  /** Channels that answer with an error, such as `not_in_channel`. */
  readonly closedChannels = new Map<string, string>();
  onMessage: (message: SlackMessage, isEdit: boolean) => void = () => undefined;
  readonly #now: () => number;
  /** For each channel, when its allowance of posts is whole again. */
  readonly #restedAt = new Map<string, number>();
  #updatedAt: number[] = [];
  #posted = 0;

  constructor(now: () => number) {
    this.#now = now;
  }

  readonly handle: StandIn = (url, request) => {
    const method = /\/api\/([\w.]+)$/.exec(url)?.[1];
    const response = method ? this.#call(method, request) : this.#answer(url, request);
    if ('error' in response.body) this.refusals.push(String(response.body.error));
    return response;
  };

  #call(method: string, { headers, body }: Incoming): Canned {
    if (headers.authorization !== `Bearer ${SLACK_TOKEN}`)
      return refuse(headers.authorization ? 'invalid_auth' : 'not_authed');
    if (method === 'auth.test')
      return {
        ...accept({ team: 'Sandbox', user: 'quota-canary' }),
        headers: { 'x-oauth-scopes': 'commands,chat:write' },
      };
    if (!['chat.postMessage', 'chat.update'].includes(method)) return refuse('unknown_method');
    const form = new URLSearchParams(body);
    const name = form.get('channel') ?? '';
    const closed = this.closedChannels.get(name);
    // Only a post may name a channel; an edit needs its ID.
    const channel = method === 'chat.postMessage' && name.startsWith('#') ? `C${name.slice(1).toUpperCase()}` : name;
    if (closed || !/^[CGD]\S+$/.test(channel)) return refuse(closed ?? 'channel_not_found');
    const blocks = parseJson(form.get('blocks') ?? '[]');
    if (!Array.isArray(blocks)) return refuse('invalid_blocks_format');
    if (blockProblem(blocks)) return refuse('invalid_blocks');
    const content = { text: form.get('text') ?? '', blocks: blocks as Block[] };
    if (!content.text && blocks.length === 0) return refuse('no_text');
    return method === 'chat.update'
      ? this.#update(channel, form.get('ts'), content)
      : this.#post(channel, form, content);
  }

  #find(channel: string, ts: string | null): SlackMessage | undefined {
    return this.messages.findLast((message) => message.ts === ts && message.channel === channel);
  }

  #post(channel: string, form: URLSearchParams, content: Message): Canned {
    const at = this.#now();
    const restedAt = Math.max(at, this.#restedAt.get(channel) ?? 0) + SECOND;
    if (restedAt - at > POST_BURST * SECOND) return tooFast(restedAt - at - POST_BURST * SECOND);
    const parent = form.has('thread_ts') ? this.#find(channel, form.get('thread_ts')) : undefined;
    if (parent?.threadTs) return refuse('cannot_reply_to_message');
    if (parent?.locked) return refuse('restricted_action_thread_locked');
    // A reply to a deleted message is posted at the top level.
    const threadTs = parent?.ts;
    const mentions = [...content.text.matchAll(/<(!channel|!here|!subteam\^\w+|@\w+)>/g)].map(([, id = '']) => id);
    this.#restedAt.set(channel, restedAt);
    const ts = `${Math.floor(at / SECOND)}.${String(++this.#posted).padStart(6, '0')}`;
    const message = {
      ...content,
      text: content.text.slice(0, 40_000),
      channel,
      ts,
      at,
      threadTs,
      notifies: mentions.filter((id) => !threadTs || (id !== '!channel' && id !== '!here')),
      broadcast: form.get('reply_broadcast') === 'true',
    };
    this.messages.push(message);
    this.onMessage(message, false);
    return accept({ channel, ts });
  }

  #update(channel: string, ts: string | null, content: Message): Canned {
    const at = this.#now();
    this.#updatedAt = this.#updatedAt.filter((earlier) => at - earlier < MINUTE);
    if (this.#updatedAt.length >= UPDATES_A_MINUTE) return tooFast((this.#updatedAt[0] ?? at) + MINUTE - at);
    const message = this.#find(channel, ts);
    if (!message) return refuse('message_not_found');
    if (content.text.length > 4000) return refuse('msg_too_long');
    this.#updatedAt.push(at);
    this.onMessage(Object.assign(message, content), true);
    return accept({ channel, ts });
  }

  #answer(url: string, { body }: Incoming): Canned {
    const { text = '', blocks = [] } = (parseJson(body) ?? {}) as Partial<Message>;
    if (this.answers.filter((answer) => answer.url === url).length >= RESPONSE_USES) return refuse('used_url', 404);
    if (blockProblem(blocks)) return refuse('invalid_blocks', 400);
    // A `response_url` lags the Web API in what it accepts, and how it refuses is not documented.
    if (blocks.some(({ type }) => type === 'data_visualization')) return refuse('server_error', 500);
    this.answers.push({ url, text, blocks });
    return accept();
  }
}
