import * as http from 'node:http';
import * as https from 'node:https';
import { text } from 'node:stream/consumers';
import { urlToHttpOptions } from 'node:url';
import type { MonitorFetch } from '../../functions/client/monitor.ts';
import { SECOND } from '../../functions/common/time.ts';

/** A reply, with the part of its body that has been read already. */
export interface UpstreamReply {
  message: http.IncomingMessage;
  read: Buffer[];
}

const HOP_BY_HOP = [
  'connection',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
];
const MOST_PEEKED_BYTES = 256 * 1024;
/** An idle connection is closed before a server would close it under a request. */
const IDLE_MS = 30 * SECOND;

function endToEnd({ headers }: http.IncomingMessage): http.OutgoingHttpHeaders {
  const named = (headers.connection ?? '').toLowerCase().split(/\s*,\s*/);
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !HOP_BY_HOP.includes(name) && !named.includes(name)),
  );
}

/** The one server that the proxy forwards to. Nothing in a request can change its host, and no redirect is followed. */
export class Upstream {
  /** With no slash at its end. */
  readonly address: string;
  readonly #url: URL;
  readonly #hostname: http.RequestOptions['hostname'];
  readonly #transport: typeof http | typeof https;
  readonly #agent: http.Agent;

  constructor(url: URL) {
    this.#url = url;
    this.#hostname = urlToHttpOptions(url).hostname;
    this.address = url.href.replace(/\/+$/, '');
    this.#transport = url.protocol === 'https:' ? https : http;
    this.#agent = new this.#transport.Agent({ keepAlive: true, timeout: IDLE_MS });
  }

  send(
    request: http.IncomingMessage,
    signal: AbortSignal,
    write: (to: http.ClientRequest) => void,
  ): Promise<UpstreamReply> {
    const { expect: _answeredHere, ...headers } = endToEnd(request);
    const framing = request.headers['transfer-encoding'] && { 'transfer-encoding': 'chunked' };
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const sent = this.#transport.request({
        hostname: this.#hostname,
        port: this.#url.port,
        path: this.#url.pathname.replace(/\/+$/, '') + request.url,
        method: request.method,
        // A compressed reply could not be read for its tokens or its error.
        headers: { ...headers, ...framing, host: this.#url.host, 'accept-encoding': 'identity' },
        agent: this.#agent,
      });
      signal.addEventListener('abort', () => sent.destroy());
      write(sent.on('response', (message) => resolve({ message, read: [] })).on('error', reject));
    });
  }

  close(): void {
    this.#agent.destroy();
  }
}

/** Node's own `fetch` would add a third to the proxy's memory. */
export const askMonitor: MonitorFetch = (url, { body, ...options }) =>
  new Promise((resolve, reject) => {
    const onReply = (reply: http.IncomingMessage): void =>
      resolve({ status: reply.statusCode ?? 0, text: () => text(reply) });
    (url.startsWith('https:') ? https : http).request(url, options, onReply).on('error', reject).end(body);
  });

export function peek({ message, read }: UpstreamReply, withinMs: number): Promise<string> {
  return new Promise((resolve) => {
    let length = 0;
    const stop = (): void => {
      clearTimeout(timer);
      message.pause().off('data', onData).off('close', stop);
      resolve(Buffer.concat(read).toString());
    };
    const onData = (chunk: Buffer): void => {
      read.push(chunk);
      length += chunk.length;
      if (length >= MOST_PEEKED_BYTES) stop();
    };
    const timer = setTimeout(stop, withinMs);
    message.on('data', onData).on('close', stop);
  });
}

/** Hands a reply on as it arrives. One that is cut off upstream is cut off here too, so that it is not taken for whole. */
export function relay({ message, read }: UpstreamReply, response: http.ServerResponse): void {
  response.writeHead(message.statusCode ?? 502, endToEnd(message));
  for (const chunk of read) response.write(chunk);
  if (!message.headers['content-length']) response.flushHeaders();
  const cutIfBroken = (): void => void (message.readableEnded || response.destroy());
  if (message.closed) cutIfBroken();
  message.on('close', cutIfBroken).pipe(response);
}
