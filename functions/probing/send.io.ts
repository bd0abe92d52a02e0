import { dig, parseJson } from '../common/json.ts';
import { clip, redact } from '../common/redact.ts';
import { SECOND } from '../common/time.ts';
import { messageOf } from '../common/usage-error.ts';
import { type Provider, providerOf } from '../providers/provider.ts';
import { plainVerdict, redactVerdict, type Verdict } from '../providers/replies/classify.ts';
import { flatten } from '../providers/replies/flatten.ts';
import { isGoogleError } from '../providers/replies/status.ts';
import { type HttpRequest, headersFor } from '../providers/request.ts';
import type { Target } from '../targets/fleet.ts';

export interface Network {
  fetch: typeof fetch;
  now(): number;
}

/** What one request met, with every trace of the key removed. */
export interface Exchange {
  verdict: Verdict;
  status: number | null;
  latencyMs: number;
  requestId: string | null;
  error: string | null;
  inGooglesWords: boolean;
  /** The parsed body of a success. */
  json: unknown;
}

export const TIMEOUT_MS = 20 * SECOND;
/** An embedding is the largest reply that a probe expects, at about 70 KB. */
const MOST_REPLY_BYTES = 256 * 1024;
const ERROR_LENGTH = 2000;
const REQUEST_ID_HEADERS = ['x-request-id', 'x-goog-request-id', 'request-id', 'x-cloud-trace-context'];

async function readCapped(response: Response, mostBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of response.body ?? []) {
      chunks.push(chunk);
      size += chunk.length;
      if (size >= mostBytes) break;
    }
  } catch {
    // The status and what arrived before the break still tell something.
  }
  return Buffer.concat(chunks).subarray(0, mostBytes).toString();
}

function noReply(error: unknown, timedOut: boolean): Verdict {
  const reason = dig(error, 'cause', 'code') ?? messageOf(dig(error, 'cause') ?? error);
  return plainVerdict('unreachable', timedOut ? `No reply within ${TIMEOUT_MS / SECOND} s.` : `No reply: ${reason}`);
}

function judgeReply(provider: Provider, response: Response, body: string, now: number): Verdict {
  const { status, headers } = response;
  if (status < 300 || status > 399)
    return provider.readReply({ status, body, retryAfter: headers.get('retry-after') ?? undefined }, now);
  return plainVerdict(
    'bad_request',
    `The address answers with a redirect, which is never followed: ${headers.get('location')}`,
  );
}

function textOrNull(value: unknown, key: string): string | null {
  return typeof value === 'string' && value ? clip(redact(value, [key]), 100) : null;
}

/** Sends one request, once. It never throws: no reply is an answer too. */
export async function send(
  network: Network,
  to: Pick<Target, 'provider'>,
  request: HttpRequest,
  key: string,
  mostBytes = MOST_REPLY_BYTES,
): Promise<Exchange> {
  const sentAt = network.now();
  const unanswered = (verdict: Verdict): Exchange => {
    const safe = redactVerdict(verdict, [key]);
    const latencyMs = network.now() - sentAt;
    return {
      verdict: safe,
      status: null,
      latencyMs,
      requestId: null,
      error: safe.message,
      inGooglesWords: false,
      json: undefined,
    };
  };
  if (!/^[!-~]+$/.test(key))
    return unanswered(plainVerdict('auth', 'The key holds a space or a character that no key has. Copy it again.'));
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), TIMEOUT_MS);
  try {
    const response = await network.fetch(request.url, {
      method: request.body ? 'POST' : 'GET',
      headers: headersFor(request, key),
      body: request.body && JSON.stringify(request.body),
      // Following a redirect would carry the key to another host.
      redirect: 'manual',
      signal: timeout.signal,
    });
    const body = await readCapped(response, mostBytes);
    const verdict = redactVerdict(judgeReply(providerOf(to), response, body, network.now()), [key]);
    const passed = verdict.cause === 'ok';
    const json = passed ? parseJson(body) : undefined;
    const id =
      REQUEST_ID_HEADERS.map((name) => response.headers.get(name)).find(Boolean) ??
      dig(json, 'responseId') ??
      dig(json, 'id');
    return {
      verdict,
      status: response.status,
      latencyMs: network.now() - sentAt,
      requestId: textOrNull(id, key),
      error: passed ? null : clip(redact(body, [key]).replace(/\s+/g, ' ').trim(), ERROR_LENGTH) || verdict.message,
      inGooglesWords: !passed && isGoogleError(flatten(body)),
      json,
    };
  } catch (error) {
    return unanswered(noReply(error, timeout.signal.aborted));
  } finally {
    clearTimeout(timer);
  }
}

/** Which version answered, and when Google means to retire it. */
export function modelFacts({ json }: Exchange, key: string): { version: string | null; retiresAt: number | null } {
  const retirement = dig(json, 'modelStatus', 'retirementTime');
  const retiresAt = typeof retirement === 'string' ? Date.parse(retirement) : Number.NaN;
  return { version: textOrNull(dig(json, 'modelVersion'), key), retiresAt: retiresAt > 0 ? retiresAt : null };
}
