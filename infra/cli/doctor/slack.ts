import { unique } from '../../../functions/common/lists.ts';
import { say } from '../../../functions/slack/blocks.ts';
import type { Chat } from '../../../functions/slack/chat.ts';
import { refusalOf, SlackChat, slackClient } from '../../../functions/slack/web.io.ts';
import { type Fleet, NO_CHANNEL } from '../../../functions/targets/fleet.ts';
import { fromEnvironment } from '../../local/environment.ts';
import { slackApiUrl } from '../setup.ts';
import { type Checkup, failed, passed, skipped } from './checkup.ts';

const NEW_TOKEN = 'Copy the Bot User OAuth Token (xoxb-…) from the app’s OAuth & Permissions page to SLACK_BOT_TOKEN.';
const NEW_APP_TOKEN =
  'On the app’s Basic Information page, make an app-level token (xapp-…) with the scope connections:write, and put it in SLACK_APP_TOKEN.';
const REINSTALL =
  'Paste what "quota-canary manifest" prints (on AWS, with --url URL) into the app’s App Manifest page, and install the app again.';
const FIXES: [RegExp, string][] = [
  [/^not_in_channel$/, 'In that channel, type /invite @quota-canary.'],
  [
    /^channel_not_found$/,
    'Copy the ID from the channel’s details into the config. If the channel is private, type /invite @quota-canary in it.',
  ],
  [/^(is_archived|is_inactive)$/, 'Unarchive the channel, or name another in the config.'],
  [/^missing_scope$/, REINSTALL],
  [/^(restricted_action|ekm_)/, 'Ask a workspace admin to let the app post there.'],
  [/auth|token|account_inactive/, NEW_TOKEN],
];
const TEST_ALERT = say('🧪 This is a test from quota-canary. Alerts will arrive here, and nothing is wrong.');

function refused(check: string, error: string): Checkup {
  return failed(
    check,
    `the call to Slack failed: ${error}.`,
    FIXES.find(([pattern]) => pattern.test(error))?.[1] ?? 'Check the network and Slack’s status, then try again.',
  );
}

async function examineToken(token: string): Promise<Checkup> {
  try {
    const { team, response_metadata: metadata } = await slackClient(token, {
      apiUrl: slackApiUrl(),
      fetch,
    }).auth.test();
    const lacksScope = metadata?.scopes?.includes('chat:write') === false;
    return lacksScope
      ? failed('Slack token', 'it lacks the chat:write scope.', REINSTALL)
      : passed('Slack token', `works in ${team}.`);
  } catch (error) {
    return refused('Slack token', refusalOf(error, token).error);
  }
}

async function examineChannel(chat: Chat, channel: string, post: boolean): Promise<Checkup> {
  const check = `Channel ${channel}`;
  if (channel === NO_CHANNEL)
    return failed(
      'Channel',
      'at least one project has no Slack channel, so its alerts have nowhere to go.',
      'Set slack.channel in the config, to an ID such as C0123456789.',
    );
  if (!post && channel.startsWith('#'))
    return skipped(check, 'not checked. Slack finds a channel by its name only when posting; add --test-alert.');
  // Editing a message that cannot exist tells a known channel from an unknown one, with no further scope.
  const sent = post ? await chat.post(channel, TEST_ALERT) : await chat.edit(channel, '1000000000.000000', TEST_ALERT);
  if (!sent.ok && !sent.gone) return refused(check, sent.error);
  return passed(
    check,
    post ? 'a test alert was posted.' : 'it exists. To check that the app may post there, add --test-alert.',
  );
}

async function examineAppToken(token: string): Promise<Checkup> {
  try {
    await slackClient(token, { apiUrl: slackApiUrl(), fetch }).apps.connections.open();
    return passed('Socket Mode', 'the app-level token works, so "run" needs no public address.');
  } catch (error) {
    return failed('Socket Mode', `the call to Slack failed: ${refusalOf(error, token).error}.`, NEW_APP_TOKEN);
  }
}

/** How `/quota` and buttons reach the monitor. A stack cannot keep a socket open. */
async function examineCommands(deployed: boolean): Promise<Checkup> {
  const appToken = fromEnvironment('SLACK_APP_TOKEN');
  if (appToken && !deployed) return examineAppToken(appToken);
  if (fromEnvironment('SLACK_SIGNING_SECRET')) return passed('Signing secret', 'set.');
  return skipped(
    '/quota and buttons',
    deployed
      ? 'off until SLACK_SIGNING_SECRET is set. It is on the app’s Basic Information page.'
      : `off. ${NEW_APP_TOKEN} On AWS, set SLACK_SIGNING_SECRET instead.`,
  );
}

export async function examineSlack(
  { config }: Fleet,
  { testAlert = false, deployed = false }: { testAlert?: boolean; deployed?: boolean },
): Promise<Checkup[]> {
  const token = fromEnvironment('SLACK_BOT_TOKEN');
  const channels = unique([
    ...config.targets.map(({ channel }) => channel),
    ...(config.channel === NO_CHANNEL ? [] : [config.channel]),
  ]);
  const wantsSlack = testAlert || channels.some((channel) => channel !== NO_CHANNEL);
  if (!token)
    return [
      wantsSlack
        ? failed('Slack token', 'not set.', NEW_TOKEN)
        : skipped('Slack', 'no token or channel is set, so "run" shows alerts in the terminal.'),
    ];
  const checkups = [await examineToken(token)];
  if (checkups[0]?.result === 'failed') return checkups;
  const chat = new SlackChat({ token: async () => token, apiUrl: slackApiUrl(), fetch });
  for (const channel of channels) checkups.push(await examineChannel(chat, channel, testAlert));
  return [...checkups, await examineCommands(deployed)];
}
