import { UsageError } from '../../functions/common/usage-error.ts';
import { printJson } from '../local/terminal.ts';

/** The monitor's address, with or without its `/slack`. */
function slackEndpoint(address: string): string {
  const url = URL.parse(address.trim());
  if (url?.protocol !== 'https:' || url.username || url.search || url.hash) {
    throw new UsageError(
      '--url must be the monitor’s public https address: the stack’s Url output. Leave it out for "quota-canary run", which needs no public address.',
    );
  }
  return `${url.href.replace(/(\/+slack)?\/*$/, '')}/slack`;
}

export function manifest(options: { url?: string }): void {
  const url = options.url === undefined ? undefined : slackEndpoint(options.url);
  const command = {
    command: '/quota',
    url,
    description: 'Gemini quota: status, checks and explanations of errors',
    usage_hint:
      'status | usage | dashboard | check | explain ERROR | ramp | history | evidence | mute | unmute | report | help',
    should_escape: false,
  };
  printJson({
    display_information: {
      name: 'quota-canary',
      description: 'Which Gemini API limit you hit, when it will clear, and how to bring traffic back.',
    },
    features: { bot_user: { display_name: 'quota-canary', always_online: false }, slash_commands: [command] },
    oauth_config: { scopes: { bot: ['commands', 'chat:write'] } },
    settings: {
      interactivity: { is_enabled: true, request_url: url },
      socket_mode_enabled: url === undefined,
      token_rotation_enabled: false,
    },
  });
}
