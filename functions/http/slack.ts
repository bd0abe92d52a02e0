import { createHash } from 'node:crypto';
import { dig, parseJson } from '../common/json.ts';
import { clip, redact } from '../common/redact.ts';
import { isSameSecret } from '../common/secret.ts';
import { messageOf } from '../common/usage-error.ts';
import { type Asker, COMMANDS, type Job } from '../jobs/job.ts';
import { ACTIONS, type Message, say } from '../slack/blocks.ts';
import { isResponseUrl } from '../slack/respond.io.ts';
import { unescaped } from '../slack/unescaped.ts';
import type { Host } from './host.ts';
import { failure, MOST_BODY_BYTES, type RouteResult, TOO_LARGE } from './result.ts';
import { isTimely, sign } from './signature.ts';

export interface SlackRequest {
  /** With names in lower case. */
  headers: Record<string, string | undefined>;
  body: Buffer;
}

const ARGUMENTS_LENGTH = 500;
const NOT_QUEUED = '⚠️ The monitor could not take that on. This says nothing about Gemini. Please try again.';

async function isSigned(host: Host, { headers, body }: SlackRequest): Promise<boolean> {
  const timestamp = headers['x-slack-request-timestamp'] ?? '';
  const signature = headers['x-slack-signature'];
  if (!signature || !isTimely(timestamp, host.now())) return false;
  const secret = (await host.secret('SLACK_SIGNING_SECRET'))?.trim();
  return Boolean(secret) && isSameSecret(signature, sign(secret ?? '', timestamp, body));
}

/** Undoes what Slack does to typed text: links round dotted names, and escaped signs. */
function asTyped(text: string): string {
  return unescaped(text.replace(/<(?:https?:\/\/|mailto:)[^<>|]*\|([^<>]*)>|<(https?:\/\/[^<>|]*)>/g, '$1$2')).trim();
}

function askerOf(host: Host, id: string, user: unknown, url: unknown): Asker {
  const responseUrl = typeof url === 'string' && isResponseUrl(url, host.slackApiUrl) ? url : null;
  return { id, user: typeof user === 'string' && /^\w{1,30}$/.test(user) ? user : 'unknown', responseUrl };
}

async function queued(host: Host, job: Job): Promise<boolean> {
  try {
    await host.queue.send([{ job, at: host.now(), depth: 0 }]);
    return true;
  } catch (error) {
    host.log({ event: 'failure', what: 'queueing a command', error: messageOf(error) });
    return false;
  }
}

async function onCommand(host: Host, form: URLSearchParams, id: string): Promise<Message | undefined> {
  const text = asTyped(form.get('text') ?? '');
  const word = /^\S*/.exec(text)?.[0] ?? '';
  const known = text === '' ? 'status' : COMMANDS.find((command) => command === word.toLowerCase());
  // Whatever may be a pasted error is answered here and now, so that it never reaches a queue.
  const instant = !known && (await import('./instant.ts')).instantAnswer(word, text, host);
  if (instant) return instant;
  const name = known ?? 'status';
  const asker = askerOf(host, id, form.get('user_id'), form.get('response_url'));
  if (!asker.responseUrl) return say('That request has no Slack address to answer to, so nothing was done.');
  const typed = clip(
    redact(known ? text.slice(word.length) : text)
      .replace(/\s+/g, ' ')
      .trim(),
    ARGUMENTS_LENGTH,
  );
  return (await queued(host, { kind: 'command', asker, name, text: typed })) ? undefined : say(NOT_QUEUED);
}

async function onClick(host: Host, payload: unknown, id: string): Promise<void> {
  const action = ACTIONS.find((known) => known === dig(payload, 'actions', 0, 'action_id'));
  const value = dig(payload, 'actions', 0, 'value');
  if (!action || typeof value !== 'string') return;
  const asker = askerOf(host, id, dig(payload, 'user', 'id'), dig(payload, 'response_url'));
  // Slack ignores the body of the answer to a click, and shows a warning only for a failed request.
  if (!(await queued(host, { kind: 'click', asker, action, value }))) throw new Error('The click could not be queued.');
}

/** Acts on a command or a click that is known to come from Slack. A redelivery has the same `content`. */
export async function onSlackRequest(
  host: Host,
  content: string | Buffer,
  request: { command: URLSearchParams } | { click: unknown },
): Promise<object | undefined> {
  const id = createHash('sha256').update(content).digest('hex').slice(0, 32);
  const message = await ('click' in request ? onClick(host, request.click, id) : onCommand(host, request.command, id));
  return message ? { response_type: 'ephemeral', text: message.text, blocks: message.blocks } : undefined;
}

async function onRequest(host: Host, request: SlackRequest): Promise<RouteResult> {
  const { body } = request;
  if (body.length > MOST_BODY_BYTES) return TOO_LARGE;
  if (!(await isSigned(host, request)))
    return { status: 401, json: { error: 'The request is not signed by Slack, or the signature is stale.' } };
  const form = new URLSearchParams(body.toString());
  const payload = form.get('payload');
  if (payload === null && !form.has('command')) return { status: 200, json: undefined };
  return {
    status: 200,
    json: await onSlackRequest(host, body, payload === null ? { command: form } : { click: parseJson(payload) }),
  };
}

/** Checks the signature, queues the work and answers. It waits for neither Gemini nor Slack. */
export function slackRoute(host: Host, request: SlackRequest): Promise<RouteResult> {
  return onRequest(host, request).catch((error) => failure(host, error));
}
