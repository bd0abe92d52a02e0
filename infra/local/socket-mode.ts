import { setTimeout as sleep } from 'node:timers/promises';
import { type Logger, LogLevel, SocketModeClient } from '@slack/socket-mode';
import { clamp } from '../../functions/common/numbers.ts';
import { redact } from '../../functions/common/redact.ts';
import { SECOND } from '../../functions/common/time.ts';
import { messageOf } from '../../functions/common/usage-error.ts';
import type { Host } from '../../functions/http/host.ts';
import { onSlackRequest } from '../../functions/http/slack.ts';

interface Envelope {
  ack(answer?: object): Promise<void>;
  body: Record<string, string>;
}

const RETRY_MS = { first: SECOND, longest: 30 * SECOND };
const CONNECT_MS = 20 * SECOND;
/** The library's own log would print pasted errors, and the socket's secret address. */
const SILENT: Logger = {
  ...(Object.fromEntries(
    ['debug', 'info', 'warn', 'error', 'setLevel', 'setName'].map((name) => [name, () => undefined]),
  ) as unknown as Logger),
  getLevel: () => LogLevel.ERROR,
};

function clientFor(
  host: Host,
  appToken: string,
  signal: AbortSignal,
  fail: (error: unknown) => void,
): SocketModeClient {
  const client = new SocketModeClient({
    appToken,
    logger: SILENT,
    // Its own reconnection ends the process if Slack cannot be reached at that moment.
    autoReconnectEnabled: false,
    clientOptions: {
      ...(host.slackApiUrl && { slackApiUrl: host.slackApiUrl }),
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      fetch: (url, init) => fetch(url, { ...init, signal: AbortSignal.any([signal, AbortSignal.timeout(CONNECT_MS)]) }),
    },
  });
  const act = ({ ack, body }: Envelope, request: Parameters<typeof onSlackRequest>[2]): void =>
    void onSlackRequest(host, JSON.stringify(body), request).then(ack).catch(fail);
  client.on('slash_commands', (envelope: Envelope) => act(envelope, { command: new URLSearchParams(envelope.body) }));
  client.on('interactive', (envelope: Envelope) => act(envelope, { click: envelope.body }));
  return client;
}

/** Takes `/quota` and buttons over a connection that this process opens, and opens again whenever it ends. Gives a way to stop. */
export function keepConnected(host: Host, appToken: string): () => void {
  const stopping = new AbortController();
  const { signal } = stopping;
  const fail = (error: unknown): void =>
    host.log({
      event: 'failure',
      what: 'Slack’s Socket Mode',
      error: redact(messageOf(error ?? 'the connection closed'), [appToken]),
    });
  const stayConnected = async (): Promise<void> => {
    const client = clientFor(host, appToken, signal, fail);
    const ended = new Promise((resolve) => client.once('disconnected', resolve));
    const disconnect = (): void => void client.disconnect();
    const unanswered = setTimeout(disconnect, CONNECT_MS);
    signal.addEventListener('abort', disconnect);
    try {
      await client.start().finally(() => clearTimeout(unanswered));
      host.log({ event: 'connected' });
      await ended;
    } finally {
      signal.removeEventListener('abort', disconnect);
    }
  };
  void (async (): Promise<void> => {
    for (let waitMs = 0; !signal.aborted; ) {
      const startedAt = Date.now();
      await stayConnected().catch((error) => signal.aborted || fail(error));
      // Slack ends a healthy connection every few hours, and the next must follow at once.
      waitMs = Date.now() - startedAt > RETRY_MS.longest ? 0 : clamp(2 * waitMs, RETRY_MS.first, RETRY_MS.longest);
      await sleep(waitMs, undefined, { signal }).catch(() => undefined);
    }
  })();
  return () => stopping.abort();
}
