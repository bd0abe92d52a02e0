import { redact } from '../../functions/common/redact.ts';
import { MINUTE } from '../../functions/common/time.ts';
import { messageOf } from '../../functions/common/usage-error.ts';
import { signedLink } from '../../functions/dashboard/access.io.ts';
import { createApp } from '../../functions/http/app.ts';
import type { Host } from '../../functions/http/host.ts';
import { runJob } from '../../functions/jobs/run-job.ts';
import type { LogEvent, Runtime } from '../../functions/jobs/runtime.ts';
import { logDamage } from '../../functions/jobs/runtime.ts';
import { tick } from '../../functions/jobs/tick.ts';
import { announce } from '../../functions/notifications/post.io.ts';
import type { Message } from '../../functions/slack/blocks.ts';
import type { Chat } from '../../functions/slack/chat.ts';
import { openStore } from '../../functions/store/store.ts';
import type { Table } from '../../functions/store/table.ts';
import { Fleet, NO_CHANNEL, servedAt } from '../../functions/targets/fleet.ts';
import { ASSETS } from './assets.ts';
import { localGoogle } from './google.ts';
import type { Listening } from './listen.ts';
import { serve } from './serve.ts';
import { TimerQueue } from './timer-queue.ts';

export interface MonitorOptions {
  fleet: Fleet;
  table: Table;
  chat: Chat;
  secret(name: string): string | undefined;
  slackApiUrl: string | undefined;
  host: string;
  port: number;
  log(event: LogEvent): void;
}

export interface Monitor extends Listening {
  dashboardLink: string;
  /** Goes on with another config. */
  configure(fleet: Fleet): Promise<void>;
  /** Posts a message once, however often it is given under one name. */
  announce(name: string, message: Message): Promise<void>;
}

/** The whole monitor in this process, on the real clock. */
export async function startMonitor({
  fleet,
  table,
  chat,
  secret,
  slackApiUrl,
  host,
  port,
  log,
}: MonitorOptions): Promise<Monitor> {
  const now = (): number => Date.now();
  const fail = (what: string, error: unknown): void => log({ event: 'failure', what, error: redact(messageOf(error)) });
  const queue = new TimerQueue(
    (queued, yieldTurn) => {
      const afterYielding =
        <Request extends unknown[], Reply>(call: (...request: Request) => Reply) =>
        (...request: Request): Reply => {
          yieldTurn();
          return call(...request);
        };
      const yieldingChat = { post: afterYielding(chat.post.bind(chat)), edit: afterYielding(chat.edit.bind(chat)) };
      return runJob({ ...runtime, fetch: afterYielding(fetch), chat: yieldingChat }, queued);
    },
    ({ job }, error) => fail(`${job.kind} job`, error),
  );
  const store = openStore(table, now, logDamage(log));
  const runtime: Runtime = {
    fleet,
    store,
    queue,
    chat,
    aloneSince: now(),
    page: null,
    google: localGoogle(),
    fetch,
    secret: async (name) => secret(name),
    now,
    log,
  };
  const routesHost: Host = {
    ...runtime,
    fleet: () => runtime.fleet,
    store: async () => store,
    slackApiUrl,
    assets: ASSETS,
  };
  // Listening comes first, so that a port in use stops the start before any quota is spent.
  const server = await serve(createApp(routesHost).fetch, port, host);
  const use = ({ config }: Fleet): void => {
    runtime.fleet = new Fleet(servedAt(config, server.url));
  };
  use(fleet);
  await tick(runtime, true);
  const ticker = setInterval(() => tick(runtime).catch((error) => fail('tick', error)), MINUTE);
  const appToken = secret('SLACK_APP_TOKEN');
  const disconnect = appToken ? (await import('./socket-mode.ts')).keepConnected(routesHost, appToken) : undefined;
  return {
    url: server.url,
    dashboardLink: await signedLink(runtime, runtime.fleet.config.publicUrl ?? server.url),
    configure(next): Promise<void> {
      use(next);
      // A new key or destination changes no config, and needs the same fresh look.
      return tick(runtime, true);
    },
    async announce(name, message): Promise<void> {
      const { channel, targets } = runtime.fleet.config;
      const to = channel === NO_CHANNEL ? (targets[0]?.channel ?? channel) : channel;
      await announce({ ...runtime, depth: 0 }, name, to, message, null);
    },
    async close(): Promise<void> {
      clearInterval(ticker);
      disconnect?.();
      await server.close();
      await queue.stop();
    },
  };
}
