import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { unique } from '../../functions/common/lists.ts';
import { HOUR } from '../../functions/common/time.ts';
import { say } from '../../functions/slack/blocks.ts';
import type { Chat } from '../../functions/slack/chat.ts';
import { inert } from '../../functions/slack/text.ts';
import { type Config, NO_CHANNEL } from '../../functions/targets/fleet.ts';
import type { DataFault } from '../local/data-fault.ts';
import { remark } from '../local/terminal.ts';

const MOST_CHANNELS = 20;

/** A supervisor may restart `run` every few seconds, and the data folder cannot remember what was said. */
function markerFor(folder: string, { kind }: DataFault): string {
  const id = createHash('sha256').update(resolve(folder)).digest('hex').slice(0, 16);
  return join(tmpdir(), `quota-canary-told-${kind}-${id}`);
}

/** Posts straight to Slack, since the usual way of a message leads through the data folder. At most once an hour. */
export async function tellFault(chat: Chat, config: Config, folder: string, fault: DataFault): Promise<void> {
  const marker = markerFor(folder, fault);
  if (Math.abs(Date.now() - (statSync(marker, { throwIfNoEntry: false })?.mtimeMs ?? 0)) < HOUR) return;
  const heading =
    fault.kind === 'incomplete'
      ? `⚠️ *quota-canary on ${inert(hostname())} is running, but has lost some data.*`
      : `🛑 *quota-canary on ${inert(hostname())} has stopped, so nothing is watching Gemini.* This is not a Gemini fault.`;
  const channels = unique([config.channel, ...config.targets.map(({ channel }) => channel)])
    .filter((channel) => channel !== NO_CHANNEL)
    .slice(0, MOST_CHANNELS);
  const results = await Promise.all(channels.map((channel) => chat.post(channel, say(heading, inert(fault.message)))));
  for (const sent of results) if (!sent.ok) remark(`Could not tell Slack about the data folder: ${sent.error}`);
  if (!results.some(({ ok }) => ok)) return;
  // An empty file fits on most full disks.
  await rm(marker, { force: true })
    .then(() => writeFile(marker, '', { flag: 'wx' }))
    .catch(() => undefined);
}
