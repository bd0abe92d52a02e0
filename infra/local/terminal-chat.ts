import colours from 'picocolors';
import type { Message } from '../../functions/messages/blocks.ts';
import { localTime } from '../../functions/messages/text.ts';
import type { Chat, Sent, Thread } from '../../functions/slack/chat.ts';
import { print, render } from './terminal.ts';

export type Showing = 'new message' | 'thread reply' | 'edited';

/** An edit repeats most of its message, so only its heading and the ramp's progress are shown. */
export function showMessage(how: Showing, message: Message, at: number, zone: string): void {
  const ramp = message.blocks.find(
    (block) => block.type === 'section' && /^\*Ramp(, step| held| over)/.test(block.text?.text ?? ''),
  );
  const blocks = how === 'edited' ? [...message.blocks.slice(0, 1), ...(ramp ? [ramp] : [])] : message.blocks;
  const lines = render({ ...message, blocks }, zone, '│ ').split('\n');
  print(
    `\n${colours.dim(`${localTime(at, zone)} · ${how}`)}\n${(how === 'edited' ? lines.slice(0, 2) : lines).join('\n')}`,
  );
}

const TERMINAL_TS = '0.0';

/** Where alerts go with no Slack token. */
export function terminalChat(zone: string): Chat {
  const show = async (channel: string, how: Showing, message: Message): Promise<Sent> => {
    showMessage(how, message, Date.now(), zone);
    return { ok: true, channel, ts: TERMINAL_TS };
  };
  return {
    post: (channel, message, thread?: Thread) => show(channel, thread ? 'thread reply' : 'new message', message),
    edit: (channel, _ts, message) => show(channel, 'edited', message),
  };
}
