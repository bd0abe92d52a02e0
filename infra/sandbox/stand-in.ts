import type { Listening } from '../local/listen.ts';
import { serve } from '../local/serve.ts';

export interface Incoming {
  method: string;
  /** With names in lower case. */
  headers: Record<string, string>;
  body: string;
}

export interface Canned {
  status: number;
  body: object;
  headers?: Record<string, string>;
}

/** A service's behaviour, which can be reached in this process or over loopback. */
export type StandIn = (url: string, request: Incoming) => Canned | Promise<Canned>;

function toResponse({ status, body, headers }: Canned): Response {
  return Response.json(body, { status, headers });
}

/** As much of `fetch` as the monitor uses. Real requests and responses would take a third of a simulation's time. */
export function asFetch(standIn: StandIn): typeof fetch {
  return async (url, init = {}) => {
    const sent = Object.fromEntries(
      Object.entries(init.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]),
    );
    const {
      status,
      body,
      headers = {},
    } = await standIn(String(url), { method: init.method ?? 'GET', headers: sent, body: String(init.body ?? '') });
    const text = JSON.stringify(body);
    const chunks = Object.assign([Buffer.from(text)], { cancel: async () => undefined });
    const byName = { get: (name: string): string | null => headers[name.toLowerCase()] ?? null };
    return {
      url,
      status,
      ok: status < 300,
      headers: byName,
      body: chunks,
      text: async () => text,
    } as unknown as Response;
  };
}

export function overHttp(standIn: StandIn): Promise<Listening> {
  return serve(async (request) => {
    const { url, method, headers } = request;
    return toResponse(await standIn(url, { method, headers: Object.fromEntries(headers), body: await request.text() }));
  });
}
