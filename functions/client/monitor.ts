import { SECOND } from '../common/time.ts';
import { USER_AGENT } from './background.ts';
import type { Clock } from './clock.ts';

export interface Monitor {
  project: string;
  clientId: string;
  service: string | undefined;
  clock: Clock;
  /** Gives the parsed answer, or `undefined` after any failure: the monitor must never break a call. */
  call(path: string, body?: object): Promise<unknown>;
}

/** As much of `fetch` as calls to the monitor need. */
export type MonitorFetch = (
  url: string,
  init: {
    method: string;
    headers: Record<string, string>;
    body: string | undefined;
    redirect: 'manual';
    signal: AbortSignal;
  },
) => Promise<Pick<Response, 'status' | 'text'>>;

export interface MonitorAccess {
  url: string;
  token: string;
  fetch: MonitorFetch;
  onError: ((error: Error) => void) | undefined;
}

export const TIMEOUT_MS = 5 * SECOND;

export async function callMonitor(access: MonitorAccess, path: string, body?: object): Promise<unknown> {
  const { url, token, fetch: send, onError } = access;
  try {
    const response = await send(url.replace(/\/+$/, '') + path, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', 'user-agent': USER_AGENT },
      body: body && JSON.stringify(body),
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.status >= 300)
      throw new Error(`quota-canary answered ${response.status}: ${(await response.text()).slice(0, 300)}`);
    return JSON.parse(await response.text());
  } catch (error) {
    try {
      onError?.(error as Error);
    } catch {
      // Nor may a faulty callback, from a timer where nothing could catch it.
    }
    return undefined;
  }
}
