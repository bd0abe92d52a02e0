import { dig, parseJson } from '../common/json.ts';
import { clip, redact } from '../common/redact.ts';
import { SECOND } from '../common/time.ts';
import { messageOf } from '../common/usage-error.ts';
import { type Provider, providerOf } from '../providers/provider.ts';
import { plainVerdict, redactVerdict, type Verdict } from '../providers/replies/classify.ts';
import { flatten } from '../providers/replies/flatten.ts';
import { isGoogleError } from '../providers/replies/status.ts';
import type { Credential } from '../providers/request.ts';
import { type HttpRequest, headersFor } from '../providers/request.ts';
import type { Target } from '../targets/fleet.ts';
import type { ProbeRequest } from './follow-up.ts';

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

const TIMEOUT_MS = 20 * SECOND;
const REACHABILITY_TIMEOUT_MS = 3 * SECOND;
export const LONGEST_SEND_MS = TIMEOUT_MS + 2 * REACHABILITY_TIMEOUT_MS;
const NEVER_CONNECTED = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UNREACH|CONNECT_TIMEOUT|CERT|SSL|TLS/;
/** An embedding is the largest reply that a probe expects, at about 70 KB. */
const MOST_REPLY_BYTES = 256 * 1024;
const ERROR_LENGTH = 2000;
const REQUEST_ID_HEADERS = ['x-request-id', 'x-goog-request-id', 'request-id', 'x-cloud-trace-context'];

/** `ending` says why the text may be only the start of the body. */
async function readBody(
  response: Response,
  mostBytes: number,
): Promise<{ text: string; ending: 'whole' | 'capped' | 'broken' }> {
  const chunks: Uint8Array[] = [];
  const soFar = (): string => Buffer.concat(chunks).subarray(0, mostBytes).toString();
  let size = 0;
  try {
    for await (const chunk of response.body ?? []) {
      chunks.push(chunk);
      size += chunk.length;
      if (size >= mostBytes) return { text: soFar(), ending: 'capped' };
    }
    return { text: soFar(), ending: 'whole' };
  } catch {
    // The status of a refusal, and what arrived before the break, still tell something.
    return { text: soFar(), ending: 'broken' };
  }
}

function judgeReply(
  provider: Provider,
  url: string,
  { status, headers }: Response,
  body: string,
  now: number,
): Verdict {
  if (status >= 300 && status <= 399)
    return plainVerdict(
      'unreachable',
      `The address answers with a redirect, which is never followed: ${headers.get('location')}`,
    );
  return provider.readReply({ url, status, body, retryAfter: headers.get('retry-after') ?? undefined }, now);
}

function secretsIn({ key, secrets = [] }: Credential): string[] {
  return [key, ...secrets];
}

function textOrNull(value: unknown, secrets: string[]): string | null {
  return typeof value === 'string' && value ? clip(redact(value, secrets), 100) : null;
}

/** Sends one request, once. It never throws: no reply is an answer too. */
export async function send(
  network: Network,
  to: Pick<Target, 'provider'>,
  request: HttpRequest,
  credential: Credential,
  { mostBytes = MOST_REPLY_BYTES, timeoutMs = TIMEOUT_MS } = {},
): Promise<Exchange> {
  const sentAt = network.now();
  const secrets = secretsIn(credential);
  const unanswered = (verdict: Verdict): Exchange => {
    const safe = redactVerdict({ ...verdict, provider: to.provider }, secrets);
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
  if (!/^[!-~]+$/.test(credential.key) || !secrets.every((secret) => /^[ -~]+$/.test(secret)))
    return unanswered(plainVerdict('auth', 'The key holds a space or a character that no key has. Copy it again.'));
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), timeoutMs);
  try {
    const response = await network.fetch(request.url, {
      method: request.body ? 'POST' : 'GET',
      headers: headersFor(request, credential),
      body: request.body && JSON.stringify(request.body),
      // Following a redirect would carry the key to another host.
      redirect: 'manual',
      signal: timeout.signal,
    });
    const { text: body, ending } = await readBody(response, mostBytes);
    const verdict = redactVerdict(judgeReply(providerOf(to), request.url, response, body, network.now()), secrets);
    const passed = verdict.cause === 'ok';
    const json = passed ? parseJson(body) : undefined;
    // Only an image or a sound is expected to be too large to read.
    const isCutOff =
      ending === 'capped' ? !body.includes('"inlineData"') : json === undefined && !body.startsWith('data:');
    if (response.status < 300 && (ending === 'broken' || (passed && isCutOff)))
      throw new Error('the body was cut off or never ended');
    const id =
      REQUEST_ID_HEADERS.map((name) => response.headers.get(name)).find(Boolean) ??
      dig(json, 'responseId') ??
      dig(json, 'id');
    return {
      verdict,
      status: response.status,
      latencyMs: network.now() - sentAt,
      requestId: textOrNull(id, secrets),
      error: passed ? null : clip(redact(body, secrets).replace(/\s+/g, ' ').trim(), ERROR_LENGTH) || verdict.message,
      inGooglesWords: !passed && isGoogleError(flatten(body)),
      json,
    };
  } catch (error) {
    const reason = String(dig(error, 'cause', 'code') ?? messageOf(dig(error, 'cause') ?? error));
    const words = timeout.signal.aborted ? `No reply within ${timeoutMs / SECOND} s.` : `No reply: ${reason}.`;
    return unanswered(plainVerdict('unreachable', words));
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Sends a target's probe or metadata check. If that gets no reply while the address answers other requests, which spend
 * no quota, it is the model that does not answer, and not the monitor that cannot see.
 */
export async function sendTo(
  network: Network,
  target: Target,
  source: ProbeRequest['source'],
  given: Credential,
): Promise<Exchange> {
  const provider = providerOf(target);
  const request = provider[source === 'probe' ? 'probeRequest' : 'metadataRequest'](target);
  const first = await send(network, target, request, given);
  // A request that is refused for its token has spent nothing, so it may be sent again with a new one.
  const credential = (first.status === 401 && (await given.renew?.().catch(() => undefined))) || given;
  const exchange = credential === given ? first : await send(network, target, request, credential);
  const { cause, message } = exchange.verdict;
  if (source !== 'probe' || cause !== 'unreachable' || exchange.status !== null || NEVER_CONNECTED.test(message))
    return exchange;
  // Twice, so that a network which loses only some requests is not taken for a sound one.
  for (let asked = 0; asked < 2; asked++) {
    const { verdict } = await send(network, target, provider.reachabilityRequest(target), credential, {
      timeoutMs: REACHABILITY_TIMEOUT_MS,
    });
    if (verdict.cause === 'unreachable') return exchange;
  }
  const verdict = {
    ...plainVerdict('server_error', `${message} The same address answers other requests.`),
    provider: target.provider,
  };
  return { ...exchange, verdict, error: verdict.message };
}

/** Which version answered, and when Google means to retire it. */
export function modelFacts(
  { json }: Exchange,
  credential: Credential,
): { version: string | null; retiresAt: number | null } {
  const retirement = dig(json, 'modelStatus', 'retirementTime');
  const retiresAt = typeof retirement === 'string' ? Date.parse(retirement) : Number.NaN;
  return {
    version: textOrNull(dig(json, 'modelVersion'), secretsIn(credential)),
    retiresAt: retiresAt > 0 ? retiresAt : null,
  };
}
