import pLimit from 'p-limit';
import { clip, redact } from '../../functions/common/redact.ts';
import { messageOf } from '../../functions/common/usage-error.ts';
import { counted } from '../../functions/common/words.ts';
import { say } from '../../functions/slack/blocks.ts';
import { codeBlock } from '../../functions/slack/text.ts';
import { Fleet } from '../../functions/targets/fleet.ts';
import { CONFIG_NAME, findConfig, loadConfig } from '../local/config-file.ts';
import { environmentFiles, fromEnvironment, loadEnvironment } from '../local/environment.ts';
import type { Monitor } from '../local/monitor.ts';
import { remark } from '../local/terminal.ts';
import { type OnEdit, watchFiles } from '../local/watch-files.ts';
import { namesOf, type OwnReceiver } from './receivers.ts';
import type { Options } from './setup.ts';

const KEPT =
  'The edited config was refused, so quota-canary goes on with the one before. It would not start again with this one.';

function receiverChanges(before: OwnReceiver[], after: OwnReceiver[]): string[] {
  const [added, dropped] = [after.filter((one) => !before.includes(one)), before.filter((one) => !after.includes(one))];
  return [
    added.length > 0 && `Events now also go to: ${namesOf(added)}.`,
    dropped.length > 0 &&
      `Events no longer go to: ${namesOf(dropped)}. An alert that is open there must be resolved by hand.`,
  ].filter((line) => line !== false);
}

export interface WatchedConfig {
  config: string;
  onEdit: OnEdit;
}

export function watchConfig(options: Options): WatchedConfig {
  const config = findConfig(options.config) ?? CONFIG_NAME;
  return { config, onEdit: watchFiles([config, ...environmentFiles(config)]) };
}

/** Takes up each edit of the config or of `.env` that passes `check`. Gives a way to stop. */
export function keepReloading(
  monitor: Monitor,
  { config, onEdit }: WatchedConfig,
  check: (fleet: Fleet) => Promise<OwnReceiver[]>,
  firstReceivers: OwnReceiver[],
): () => void {
  const slackSetUp = (): string =>
    `${Boolean(fromEnvironment('SLACK_BOT_TOKEN'))} ${fromEnvironment('SLACK_APP_TOKEN')}`;
  const startedWith = slackSetUp();
  let refusal: string | undefined;
  let receivers = firstReceivers;
  const read = async (): Promise<Fleet | undefined> => {
    let undo: (() => void) | undefined;
    try {
      undo = loadEnvironment({ config });
      const fleet = new Fleet(loadConfig(config));
      const before = receivers;
      receivers = await check(fleet);
      for (const line of receiverChanges(before, receivers)) remark(line);
      refusal = undefined;
      return fleet;
    } catch (error) {
      // The config that stays in use needs the keys that went with it.
      undo?.();
      const reason = redact(messageOf(error));
      remark(`${KEPT}\n${reason}`);
      if (reason !== refusal)
        await monitor.announce(`config ${Date.now()}`, say(`⚠️ ${KEPT}`, codeBlock(clip(reason, 500))));
      refusal = reason;
      return undefined;
    }
  };
  const reload = async (): Promise<void> => {
    const fleet = await read();
    if (!fleet) return;
    await monitor.configure(fleet);
    remark(`Read ${config} again, and now watching ${counted(fleet.targets.length, 'target')}.`);
    if (slackSetUp() !== startedWith)
      remark('The change to Slack’s tokens takes effect when you restart quota-canary.');
  };
  const inTurn = pLimit(1);
  return onEdit(() => {
    inTurn(reload).catch((error) => remark(`Could not take up the config: ${redact(messageOf(error))}`));
  });
}
