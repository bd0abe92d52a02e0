import { once } from 'node:events';
import { UsageError } from '../../functions/common/usage-error.ts';
import type { LogEvent } from '../../functions/jobs/runtime.ts';
import { WORDING } from '../../functions/notifications/messages/causes.ts';
import { signsIn } from '../../functions/providers/request.ts';
import type { Chat } from '../../functions/slack/chat.ts';
import { counted, listed, localTime } from '../../functions/slack/text.ts';
import { SlackChat } from '../../functions/slack/web.io.ts';
import type { Fleet } from '../../functions/targets/fleet.ts';
import { requireChannels } from '../local/config-file.ts';
import { DataFault } from '../local/data-fault.ts';
import { withDataFolder } from '../local/data-folder.ts';
import type { Database } from '../local/database.ts';
import { keepExpiring } from '../local/expiry.ts';
import { startMonitor } from '../local/monitor.ts';
import { localZone, print, remark } from '../local/terminal.ts';
import { terminalChat } from '../local/terminal-chat.ts';
import { fromEnvironment, keyFor, loadFleet, missingKey, type Options, projectsOf, slackApiUrl } from './setup.ts';
import { tellFault } from './tell-fault.ts';

export type RunOptions = Options & { data: string; port: number };

function chatFor({ config }: Fleet): Chat {
  const token = fromEnvironment('SLACK_BOT_TOKEN');
  if (!token) return terminalChat(localZone());
  requireChannels(config);
  return new SlackChat({ token: async () => token, apiUrl: slackApiUrl(), fetch });
}

async function missingKeys({ targets }: Fleet): Promise<string[]> {
  const projects = projectsOf(targets);
  const keys = await Promise.all(projects.map((target) => signsIn(target) || keyFor(target)));
  const missing = projects.filter((_, index) => !keys[index]).map(missingKey);
  if (missing.length === projects.length) throw new UsageError(missing.slice(0, 10).join('\n'));
  return missing;
}

function lineFor(event: LogEvent): string | undefined {
  switch (event.event) {
    case 'refusal':
      return `${event.target}: ${WORDING[event.cause].name}${event.status ? ` (HTTP ${event.status})` : ''}`;
    case 'unconfirmed':
      return `${event.target}: unconfirmed, since its budget is too small to follow that up`;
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

async function watch(fleet: Fleet, chat: Chat, database: Database, options: RunOptions): Promise<void> {
  const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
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
      port: options.port,
      log,
    });
    print(
      `Watching ${counted(fleet.targets.length, 'target')} at ${monitor.url}, with data in ${options.data}. Ctrl-C stops it.`,
    );
    print(`Dashboard: ${monitor.dashboardLink}`);
    print(
      chat instanceof SlackChat ? 'Alerts go to Slack.' : 'SLACK_BOT_TOKEN is not set, so alerts go to this terminal.',
    );
    print(`For /quota and buttons, Slack needs a tunnel to ${monitor.url}, and SLACK_SIGNING_SECRET must be set.`);
    await stopped;
    await monitor.close();
  } finally {
    await stopExpiring();
  }
}

export async function run(options: RunOptions): Promise<void> {
  const fleet = loadFleet(options);
  const chat = chatFor(fleet);
  for (const warning of await missingKeys(fleet)) remark(warning);
  const tell = async (fault: DataFault): Promise<void> => {
    if (chat instanceof SlackChat) await tellFault(chat, fleet.config, options.data, fault);
  };
  try {
    await withDataFolder(options.data, 'run', async (database, loss) => {
      if (loss) remark(loss.message);
      await Promise.all([watch(fleet, chat, database, options), loss && tell(loss)]);
    });
  } catch (error) {
    if (error instanceof DataFault) await tell(error);
    throw error;
  }
}
