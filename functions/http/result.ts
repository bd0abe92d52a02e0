import { redact } from '../common/redact.ts';
import { messageOf } from '../common/usage-error.ts';
import type { Host } from './host.ts';

/** A response that needs no web framework. */
export interface RouteResult {
  status: 200 | 401 | 413 | 503;
  json: object | undefined;
}

export const MOST_BODY_BYTES = 256 * 1024;
export const TOO_LARGE: RouteResult = { status: 413, json: { error: 'The body is over 256 KB.' } };

export function logFailure(host: Host, error: unknown): void {
  host.log({ event: 'failure', what: 'request', error: redact(messageOf(error)) });
}

export function failure(host: Host, error: unknown): RouteResult {
  logFailure(host, error);
  return { status: 503, json: { error: 'The monitor could not serve this request.' } };
}
