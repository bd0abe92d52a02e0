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

export interface MonitorAccess {
  url: string;
  token: string;
  fetch: typeof fetch;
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
    if (!response.ok)
      throw new Error(`quota-canary answered ${response.status}: ${(await response.text()).slice(0, 300)}`);
    return await response.json();
  } catch (error) {
    try {
      onError?.(error as Error);
    } catch {
      // Nor may a faulty callback, from a timer where nothing could catch it.
    }
    return undefined;
  }
}
