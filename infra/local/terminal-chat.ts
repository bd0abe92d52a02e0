import colours from 'picocolors';
import { localTime } from '../../functions/common/calendar.ts';
import { SECOND } from '../../functions/common/time.ts';
import { type Block, type Message, paragraphsOf, say } from '../../functions/slack/blocks.ts';
import type { Chat, Sent } from '../../functions/slack/chat.ts';
import { print, render } from './terminal.ts';

function rampOf({ blocks }: Message): Block[] {
  return blocks.filter((block) => block.type === 'section' && /^\*Ramp(, step| finished)/.test(block.text?.text ?? ''));
}

/** Shows Slack messages as a running log. */
export class MessageLog {
  readonly #zone: string;
  readonly #advised = new Set<string>();
  readonly #gists = new Map<string, string>();

  constructor(zone: string) {
    this.#zone = zone;
  }

  /** An edit repeats most of its message, so only a new heading or ramp step is shown. */
  show(how: 'new message' | 'thread reply' | 'edited', ts: string, message: Message, at: number): void {
    const blocks = [...message.blocks.slice(0, 1), ...rampOf(message)];
    const gist = paragraphsOf({ text: '', blocks }).map((paragraph) => paragraph.split('\n')[0] ?? '');
    if (how === 'edited' && this.#gists.get(ts) === gist.join()) return;
    if (how !== 'thread reply') this.#gists.set(ts, gist.join());
    // A warning that becomes an alert is a new message in all but name.
    const isNewAlert = !this.#advised.has(ts) && paragraphsOf(message).some((text) => text.startsWith('*What to do*'));
    if (isNewAlert) this.#advised.add(ts);
    const body = render(how === 'edited' && !isNewAlert ? say(...gist) : message, this.#zone, '│ ');
    print(`\n${colours.dim(`${localTime(at, this.#zone)} · ${how}`)}\n${body}`);
  }
}

/** Where alerts go with no Slack token. */
export function terminalChat(zone: string): Chat {
  const log = new MessageLog(zone);
  let posted = 0;
  return {
    async post(channel, message, thread): Promise<Sent> {
      const ts = `${Math.floor(Date.now() / SECOND)}.${String(++posted).padStart(6, '0')}`;
      log.show(thread ? 'thread reply' : 'new message', ts, message, Date.now());
      return { ok: true, channel, ts };
    },
    async edit(channel, ts, message): Promise<Sent> {
      log.show('edited', ts, message, Date.now());
      return { ok: true, channel, ts };
    },
  };
}
