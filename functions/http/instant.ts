import { explanation } from '../commands/messages/explanation.ts';
import { echo, helpMessage } from '../commands/messages/help.ts';
import { onVertex, redactVerdict } from '../providers/replies/classify.ts';
import { classifyPasted } from '../providers/replies/log.ts';
import { type Message, say } from '../slack/blocks.ts';
import { matchTargets } from '../targets/names.ts';
import type { Host } from './host.ts';

const LONGEST_NAME = 170;

/** The answers that need nothing stored. `word` is the first word of `text`. A bare name gets none: it asks for a status. */
export function instantAnswer(word: string, text: string, host: Host): Message | undefined {
  if (/^(help|\?|--?help)$/i.test(word)) return helpMessage();
  const command = /^explain\b:?/i.exec(text)?.[0] ?? '';
  const pasted = text
    .slice(command.length)
    .trim()
    .replace(/^`+|(?<!`)`{1,3}$/g, '');
  if (!pasted) return say('Paste the error after the command: `/quota explain 429 RESOURCE_EXHAUSTED …`');
  const read = classifyPasted(pasted, {}, host.now());
  const isVertex = read && !read.quotaId && host.fleet().targets.every(({ provider }) => provider === 'vertex');
  const verdict = isVertex ? onVertex(read) : read;
  if (!verdict && !command) {
    const isName = text.length <= LONGEST_NAME && matchTargets(host.fleet().targets, text).length > 0;
    return isName ? undefined : helpMessage(`${echo(word)} is not a command.`);
  }
  return explanation(verdict && redactVerdict(verdict), host.fleet().config.timezone, host.now());
}
