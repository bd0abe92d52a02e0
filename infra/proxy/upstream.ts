import type * as http from 'node:http';
import type { Duplex } from 'node:stream';
import { urlToHttpOptions } from 'node:url';
import { SECOND } from '../../functions/common/time.ts';
import { endToEnd } from './headers.ts';
import type { UpstreamReply } from './reply.ts';
import { transportFor } from './transport.ts';

/** An idle connection is closed before a server would close it under a request. */
const IDLE_MS = 30 * SECOND;

type Done = (error?: NodeJS.ErrnoException | null) => void;

/** A server may refuse a large body and close. Node would drop the socket at the failed write, with the refusal unread. */
function readOnAfterClose(socket: Duplex): Duplex {
  const [write, writev] = [socket._write.bind(socket), socket._writev?.bind(socket)];
  const unlessClosed =
    (done: Done): Done =>
    (error) =>
      done(error?.code === 'EPIPE' || error?.code === 'ECONNRESET' ? null : error);
  socket._write = (chunk, encoding, done) => write(chunk, encoding, unlessClosed(done));
  socket._writev = writev && ((chunks, done) => writev(chunks, unlessClosed(done)));
  return socket;
}

/** The one server that the proxy forwards to. Nothing in a request can change its host, and no redirect is followed. */
export class Upstream {
  /** With no slash at its end. */
  readonly address: string;
  readonly #url: URL;
  readonly #hostname: http.RequestOptions['hostname'];
  readonly #transport: ReturnType<typeof transportFor>;
  readonly #agent: http.Agent;

  constructor(url: URL) {
    this.#url = url;
    this.#hostname = urlToHttpOptions(url).hostname;
    this.address = url.href.replace(/\/+$/, '');
    this.#transport = transportFor(url);
    this.#agent = new this.#transport.Agent({ keepAlive: true, timeout: IDLE_MS });
    const agent = this.#agent as http.Agent & { createConnection(...args: unknown[]): Duplex };
    const connect = agent.createConnection.bind(agent);
    agent.createConnection = (...args: unknown[]) => readOnAfterClose(connect(...args));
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
