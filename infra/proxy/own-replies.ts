import type { ServerResponse } from 'node:http';
import { type GateError, POLL_MS } from '../../functions/client/gate.ts';
import { SECOND } from '../../functions/common/time.ts';

// What the proxy itself answers, in the shape of Google's errors, so that every SDK can read it.

const STATUSES = { 400: 'INVALID_ARGUMENT', 429: 'RESOURCE_EXHAUSTED', 502: 'UNAVAILABLE', 503: 'UNAVAILABLE' };
/** OpenAI's SDKs, and Google's for interactions, retry by default unless they are told this. */
export const NO_RETRY = { 'x-should-retry': 'false' };

export function refuse(response: ServerResponse, code: keyof typeof STATUSES, words: string, details?: object[]): void {
  const error = { code, message: `quota-canary proxy: ${words}`, status: STATUSES[code], details };
  response.writeHead(code, { 'content-type': 'application/json; charset=UTF-8' }).end(JSON.stringify({ error }));
}

/** Where no time is known, the wait is until the gate is next asked, since it cannot open before. */
export function refuseAtGate(
  response: ServerResponse,
  { message, state, cause, retryAt }: GateError,
  now: number,
): void {
  const seconds = Math.ceil((retryAt && retryAt.getTime() > now ? retryAt.getTime() - now : POLL_MS) / SECOND);
  response.setHeaders(new Map(Object.entries({ ...NO_RETRY, 'retry-after': String(seconds) })));
  refuse(response, 429, `${message} This call was not sent.`, [
    {
      '@type': 'type.googleapis.com/google.rpc.ErrorInfo',
      reason: `GATE_${state.toUpperCase()}`,
      domain: 'quota-canary',
      metadata: { cause },
    },
    { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: `${seconds}s` },
  ]);
}
