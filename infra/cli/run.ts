import { localTime } from '../../functions/common/calendar.ts';
import { UsageError } from '../../functions/common/usage-error.ts';
import { counted, listed } from '../../functions/common/words.ts';
import type { LogEvent } from '../../functions/jobs/runtime.ts';
import { WORDING } from '../../functions/notifications/messages/causes.ts';
import type { Chat } from '../../functions/slack/chat.ts';
import { SlackChat } from '../../functions/slack/web.io.ts';
import type { Fleet } from '../../functions/targets/fleet.ts';
import { requireChannels } from '../local/config-file.ts';
import { DataFault } from '../local/data-fault.ts';
import { recordUrl, withDataFolder } from '../local/data-folder.ts';
import type { Database } from '../local/database.ts';
import { fromEnvironment } from '../local/environment.ts';
import { keepExpiring } from '../local/expiry.ts';
import { startMonitor } from '../local/monitor.ts';
import { outliveTerminal, untilStopped } from '../local/signals.ts';
import { localZone, print, remark } from '../local/terminal.ts';
import { terminalChat } from '../local/terminal-chat.ts';
import { checkedReceivers, namesOf, type OwnReceiver } from './receivers.ts';
import { keepReloading, type WatchedConfig, watchConfig } from './reload.ts';
import { loadFleet, mayAuthorise, missingKey, type Options, projectsOf, slackApiUrl } from './setup.ts';
import { tellFault } from './tell-fault.ts';

export type RunOptions = Options & { data: string; host: string; port: number };

interface SetUp {
  fleet: Fleet;
  chat: Chat;
  receivers: OwnReceiver[];
  watched: WatchedConfig;
}

function chooseChat(): Chat {
  const token = fromEnvironment('SLACK_BOT_TOKEN');
  if (!token) return terminalChat(localZone());
  return new SlackChat({
    token: async () => fromEnvironment('SLACK_BOT_TOKEN') ?? token,
    apiUrl: slackApiUrl(),
    fetch,
  });
}

/** Throws if the monitor could not do its work with these settings. Gives the receivers that they turn on. */
async function checkSetUp({ config, targets }: Fleet, chat: Chat): Promise<OwnReceiver[]> {
  if (chat instanceof SlackChat) requireChannels(config);
  const receivers = await checkedReceivers();
  const projects = projectsOf(targets);
  const authorised = await Promise.all(projects.map(mayAuthorise));
  const missing = projects.filter((_, index) => !authorised[index]).map(missingKey);
  if (missing.length === projects.length) throw new UsageError(missing.slice(0, 10).join('\n'));
  for (const warning of missing) remark(warning);
  return receivers;
}

function lineFor(event: LogEvent): string | undefined {
  switch (event.event) {
    case 'refusal':
      return `${event.target}: ${WORDING[event.cause].name}${event.status ? ` (HTTP ${event.status})` : ''}`;
    case 'unconfirmed':
      return `${event.target}: unconfirmed, since its budget is too small to follow that up`;
    case 'connected':
      return 'Connected to Slack’s Socket Mode';
    case 'failure':
      return `Could not finish: ${event.what}: ${event.error}`;
    case 'warning':
      return `Posted a warning for ${listed(event.targets)} to ${event.channel}`;
    case 'alert':
    case 'resolved':
      return `Posted ${event.event === 'alert' ? 'an alert' : 'the recovery'} for ${listed(event.targets)} to ${event.channel}`;
    default:
      return undefined;
  }
}

function log(event: LogEvent): void {
  const line = lineFor(event);
  if (line) remark(`${localTime(Date.now(), localZone())}  ${line}`);
}

function commandsLine(): string {
  if (fromEnvironment('SLACK_APP_TOKEN')) return '/quota and buttons come through Slack’s Socket Mode.';
  return fromEnvironment('SLACK_SIGNING_SECRET')
    ? '/quota and buttons are taken at /slack, which Slack must be able to reach.'
    : '/quota and buttons are off until SLACK_APP_TOKEN is set.';
}

async function watch(
  { fleet, chat, receivers, watched }: SetUp,
  database: Database,
  options: RunOptions,
): Promise<void> {
  const stopped = untilStopped();
  const stopExpiring = keepExpiring(database.client, (error) =>
    log({ event: 'failure', what: 'deleting old data', error }),
  );
  try {
    const monitor = await startMonitor({
      fleet,
      table: database.table,
      chat,
      secret: fromEnvironment,
      slackApiUrl: slackApiUrl(),
      host: options.host,
      port: options.port,
      log,
    });
    recordUrl(options.data, monitor.url);
    print(
      `Watching ${counted(fleet.targets.length, 'target')} at ${monitor.url}, with data in ${options.data}. Ctrl-C stops it.`,
    );
    print(`Dashboard: ${monitor.dashboardLink}`);
    print(
      chat instanceof SlackChat ? 'Alerts go to Slack.' : 'SLACK_BOT_TOKEN is not set, so alerts go to this terminal.',
    );
    print(commandsLine());
    if (receivers.length > 0) print(`Events also go to: ${namesOf(receivers)}.`);
    const stopReloading = keepReloading(monitor, watched, (next) => checkSetUp(next, chat), receivers);
    await stopped;
    stopReloading();
    await monitor.close();
  } finally {
    await stopExpiring();
  }
}

export async function run(options: RunOptions): Promise<void> {
  outliveTerminal();
  const watched = watchConfig(options);
  const fleet = loadFleet(options);
  const chat = chooseChat();
  const receivers = await checkSetUp(fleet, chat);
  const tell = async (fault: DataFault): Promise<void> => {
    if (chat instanceof SlackChat) await tellFault(chat, fleet.config, options.data, fault);
  };
  try {
    await withDataFolder(options.data, 'run', async (database, loss) => {
      if (loss) remark(loss.message);
      await Promise.all([watch({ fleet, chat, receivers, watched }, database, options), loss && tell(loss)]);
    });
  } catch (error) {
    if (error instanceof DataFault) await tell(error);
    throw error;
  }
}
