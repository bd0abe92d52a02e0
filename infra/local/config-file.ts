import { existsSync } from 'node:fs';
import { unique } from '../../functions/common/lists.ts';
import { UsageError } from '../../functions/common/usage-error.ts';
import { listed } from '../../functions/common/words.ts';
import { MOST_CONFIG_BYTES, parseConfig } from '../../functions/config/parse.ts';
import { type Config, NO_CHANNEL } from '../../functions/targets/fleet.ts';
import { readText } from './files.ts';

export const CONFIG_NAME = 'quota-canary.yaml';

/** The file named, or else the one in the current folder. */
export function findConfig(path: string | undefined): string | undefined {
  return path ?? [CONFIG_NAME, 'quota-canary.yml', 'quota-canary.json'].find((name) => existsSync(name));
}

export function loadConfig(path: string | undefined): Config {
  const found = findConfig(path);
  if (!found)
    throw new UsageError(
      `There is no ${CONFIG_NAME} here. Write one with "quota-canary init", or name one with --config.`,
    );
  return parseConfig(readText(found, MOST_CONFIG_BYTES), found);
}

/** Alerts that have nowhere to go would be lost without a word. */
export function requireChannels({ targets }: Config): void {
  const homeless = unique(targets.filter(({ channel }) => channel === NO_CHANNEL).map(({ project }) => project));
  if (homeless.length > 0)
    throw new UsageError(
      `No Slack channel is set for ${listed(homeless, 10)}. Set slack.channel in the config, to an ID such as C0123456789.`,
    );
}
