import type { Button, KnownBlock, MrkdwnElement } from '@slack/types';
import { clip } from '../common/redact.ts';
import type { Part } from '../common/words.ts';
import { sentences } from '../common/words.ts';

export type Block = KnownBlock;

export interface Message {
  /** What a notification shows. */
  text: string;
  blocks: Block[];
  /** The same without charts and tables, for where those cannot be shown. */
  plainBlocks?: Block[];
}

export const ACTIONS = [
  'check',
  'spend',
  'acknowledge',
  'acknowledge_all',
  'mute',
  'usage',
  'acknowledge_warning',
  'mute_warning',
] as const;
export type ActionId = (typeof ACTIONS)[number];

const SECTION_LENGTH = 2900;
const HEADER_LENGTH = 150;
const TEXT_LENGTH = 3900;

/** Without `verbatim`, Slack would turn bare names and addresses into mentions and links. */
function mrkdwn(text: string): MrkdwnElement {
  return { type: 'mrkdwn', text: clip(text, SECTION_LENGTH), verbatim: true };
}

export function header(text: string): Block[] {
  return [{ type: 'header', text: { type: 'plain_text', text: clip(text, HEADER_LENGTH) } }];
}

/** One line for each part that is there, in as many sections as Slack's limit needs. */
export function section(...lines: Part[]): Block[] {
  const texts: string[] = [];
  for (const line of lines) {
    if (!line) continue;
    const fits = texts.length > 0 && (texts.at(-1)?.length ?? 0) + line.length < SECTION_LENGTH;
    texts.push(fits ? `${texts.pop()}\n${line}` : line);
  }
  return texts.map((text) => ({ type: 'section', text: mrkdwn(text) }));
}

export function context(...parts: Part[]): Block[] {
  const text = sentences(...parts);
  return text ? [{ type: 'context', elements: [mrkdwn(text)] }] : [];
}

export function buttons(...all: ({ id: ActionId; label: string; value: string } | false)[]): Block[] {
  const elements = all.flatMap((button): Button[] =>
    button
      ? [
          {
            type: 'button',
            action_id: button.id,
            text: { type: 'plain_text', text: button.label },
            value: button.value,
          },
        ]
      : [],
  );
  return [{ type: 'actions', elements }];
}

export function bullets(lines: string[]): string[] {
  return lines.map((line) => `• ${line}`);
}

/** A message of a line or a few. */
export function say(...lines: Part[]): Message {
  return { text: clip(lines.find(Boolean) || '', TEXT_LENGTH), blocks: section(...lines) };
}

export function followedBy({ text, blocks, plainBlocks }: Message, more: Block[]): Message {
  return { text, blocks: [...blocks, ...more], ...(plainBlocks && { plainBlocks: [...plainBlocks, ...more] }) };
}

/** The words of each block that has any, as mrkdwn. */
export function paragraphsOf(message: Message): string[] {
  return (message.plainBlocks ?? message.blocks).flatMap((block) => {
    if (block.type === 'header') return `*${block.text.text}*`;
    if (block.type === 'section') return block.text?.text ?? [];
    return block.type === 'context' ? block.elements.flatMap((element) => ('text' in element ? element.text : [])) : [];
  });
}

/** The message as it is, then ever plainer, for when Slack refuses its blocks. */
export function* simplerForms(message: Message): Iterable<Pick<Message, 'text' | 'blocks'>> {
  yield { text: message.text, blocks: message.blocks };
  if (message.plainBlocks) yield { text: message.text, blocks: message.plainBlocks };
  yield { text: clip(paragraphsOf(message).join('\n'), TEXT_LENGTH), blocks: [] };
}
