import type { Listening } from '../local/listen.ts';
import { serve } from '../local/serve.ts';

export interface Incoming {
  method: string;
  /** With names in lower case. */
  headers: Record<string, string>;
  body: string;
}

/** A service's behaviour, which can be reached in this process or over loopback. */
export type StandIn = (url: string, request: Incoming) => Response | Promise<Response>;

/** For callers that pass a URL, plain headers and a string, as all of the monitor's do. It skips building a `Request`. */
export function asFetch(standIn: StandIn): typeof fetch {
  return async (url, init = {}) => {
    const headers = Object.fromEntries(
      Object.entries(init.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]),
    );
    return standIn(String(url), { method: init.method ?? 'GET', headers, body: String(init.body ?? '') });
  };
}

export function overHttp(standIn: StandIn): Promise<Listening> {
  return serve(async (request) =>
    standIn(request.url, {
      method: request.method,
      headers: Object.fromEntries(request.headers),
      body: await request.text(),
    }),
  );
}
