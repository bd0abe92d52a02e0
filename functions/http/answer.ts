import { redact } from '../core/redact.ts';
import { messageOf } from '../core/usage-error.ts';
import type { Host } from './host.ts';

/** A response that needs no web framework. */
export interface Answer {
  status: 200 | 401 | 413 | 503;
  json: object | undefined;
}

export const MOST_BODY_BYTES = 256 * 1024;
export const TOO_LARGE: Answer = { status: 413, json: { error: 'The body is over 256 KB.' } };

export function failure(host: Host, error: unknown): Answer {
  host.log({ event: 'failure', what: 'request', error: redact(messageOf(error)) });
  return { status: 503, json: { error: 'The monitor could not serve this request.' } };
}
