import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { keysOf, modelIn, namesModelInBody } from '../../functions/client/call.ts';
import { type Caller, type CanaryOptions, createCaller } from '../../functions/client/caller.ts';
import { GateError } from '../../functions/client/gate.ts';
import { MINUTE, SECOND } from '../../functions/common/time.ts';
import { type Listening, listen } from '../local/listen.ts';
import { askMonitor } from './ask-monitor.ts';
import { NO_RETRY, refuse, refuseAtGate } from './own-replies.ts';
import type { UpstreamReply } from './reply.ts';
import { peek, relay } from './reply.ts';
import { RequestBody, Room } from './request-body.ts';
import { http } from './transport.ts';
import { Upstream } from './upstream.ts';

interface Parts {
  caller: Caller;
  upstream: Upstream;
  room: Room;
  /** The calls that are waiting at the gate or for a retry. */
  waiting: Set<AbortController>;
  /** Sees each piece of every body. */
  onBytes(chunk: Buffer): void;
}

const STOPPING = 'stopping';
const STALLED_UPLOAD_MS = 5 * MINUTE;
const DRAIN_MS = 8 * SECOND;

async function forward(
  { caller, upstream, room, waiting }: Parts,
  request: IncomingMessage,
  hangUp: AbortController,
): Promise<UpstreamReply> {
  const { signal } = hangUp;
  const url = upstream.address + request.url;
  if (request.method !== 'POST' || !(namesModelInBody(url) || modelIn(url, '')))
    return upstream.send(request, signal, (to) => request.pipe(to));
  const body = new RequestBody(request, room);
  const send = (): Promise<UpstreamReply> => upstream.send(request, signal, (to) => body.sendTo(to));
  try {
    const model = modelIn(url, namesModelInBody(url) ? await body.start() : '');
    if (model === undefined) return await send();
    waiting.add(hangUp);
    const last = await caller.make<UpstreamReply>({
      model,
      url,
      signal,
      keys: () => keysOf(url, { headers: request.headers as Record<string, string> }),
      canResend: () => body.canResend,
      async send() {
        waiting.delete(hangUp);
        const reply = await send();
        return { reply, status: reply.message.statusCode ?? 502, retryAfter: reply.message.headers['retry-after'] };
      },
      peek,
      discard({ message }): void {
        message.destroy();
        waiting.add(hangUp);
      },
      watch(reply, watch): UpstreamReply {
        reply.message.pause().on('data', (chunk: Buffer) => watch.push(chunk.toString()));
        reply.message.on('close', () => watch.end());
        return reply;
      },
    });
    // A body that could not be kept is left for the caller to send again.
    if ((last.message.statusCode ?? 0) >= 400 && body.canResend) Object.assign(last.message.headers, NO_RETRY);
    return last;
  } finally {
    waiting.delete(hangUp);
    body.release();
  }
}

async function handle(proxy: Parts, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const hangUp = new AbortController();
  response.on('close', () => {
    if (!response.writableFinished || !request.complete) hangUp.abort();
    // The rest of a body that was answered early is read and dropped, or its sender might never read the answer.
    request.unpipe().resume();
  });
  response.setTimeout(STALLED_UPLOAD_MS, () => request.complete || response.destroy());
  if (!request.url?.startsWith('/'))
    return refuse(response, 400, 'this is no HTTP_PROXY. Give its address to your SDK as the base URL.');
  if (request.headers.upgrade?.toLowerCase() === 'websocket')
    return refuse(response, 400, 'WebSockets are not passed on. Open Live sessions directly.');
  try {
    const reply = await forward(proxy, request.pause().on('data', proxy.onBytes), hangUp);
    relay(reply, response);
    reply.message.on('data', proxy.onBytes);
  } catch (error) {
    if (hangUp.signal.reason === STOPPING)
      refuse(response, 503, 'the proxy is stopping, and this call was not served.');
    else if (response.headersSent || hangUp.signal.aborted) response.destroy();
    else if (error instanceof GateError) refuseAtGate(response, error, proxy.caller.clock.now());
    else refuse(response, 502, `${proxy.upstream.address} gave no reply (${(error as NodeJS.ErrnoException).code}).`);
  }
}

/** Does for any program what the client does for JavaScript. It listens on loopback only. */
export async function startProxy(
  options: CanaryOptions & { upstream: URL; port: number; onBytes?(chunk: Buffer): void },
): Promise<Listening> {
  const proxy = {
    caller: createCaller({ ...options, fetch: askMonitor }),
    upstream: new Upstream(options.upstream),
    room: new Room(),
    waiting: new Set<AbortController>(),
    onBytes: options.onBytes ?? ((): void => undefined),
  };
  // An upload may take long, and an idle connection is left for its caller to close.
  const server = http.createServer(
    { requestTimeout: 0, keepAliveTimeout: 10 * MINUTE },
    (request, response) => void handle(proxy, request, response),
  );
  // Node would drop a "Connection: close" caller that is still sending, and it would never read an early answer.
  server.on('connection', (socket) => Object.assign(socket, { destroySoon: () => socket.end() }));
  const listening = await listen(server, options.port);
  return {
    url: listening.url,
    async close(): Promise<void> {
      const closing = setInterval(() => {
        for (const call of proxy.waiting) call.abort(STOPPING);
        server.closeIdleConnections();
      }, 50);
      await Promise.race([new Promise((resolve) => server.close(resolve)), sleep(DRAIN_MS, undefined, { ref: false })]);
      clearInterval(closing);
      await listening.close();
      proxy.upstream.close();
      await proxy.caller.flush();
    },
  };
}
