import { wrapAnsi } from 'fast-wrap-ansi';
import colours from 'picocolors';
import { localTime } from '../../functions/common/calendar.ts';
import { type Message, paragraphsOf } from '../../functions/slack/blocks.ts';
import { unescaped } from '../../functions/slack/unescaped.ts';

const WIDEST = 110;

export function localZone(): string {
  return Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC';
}

function entity(inside: string, zone: string): string {
  const [target = '', label] = inside.split('|');
  const seconds = /^!date\^(\d+)\^/.exec(target)?.[1];
  if (seconds) return `${target.endsWith('{ago}') ? 'at ' : ''}${localTime(Number(seconds) * 1000, zone)}`;
  return label ? `${label} ${colours.dim(`(${target})`)}` : target.replace(/^(!subteam\^|[!@])/, '@');
}

/** Slack's mrkdwn for a terminal, with times in `zone`. */
export function plain(mrkdwn: string, zone: string): string {
  const styled = mrkdwn
    .replace(/`+([^`]*)`+|\*([^*`\n]+)\*/g, (_, code?: string, bold?: string) => code ?? colours.bold(bold))
    .replace(/<([^<>]+)>/g, (_, inside: string) => entity(inside, zone));
  return unescaped(styled);
}

export function wrapped(text: string, margin = ''): string {
  const width = Math.min(WIDEST, process.stdout.columns || WIDEST) - margin.length;
  const lines = text.split('\n').flatMap((line) => {
    const indent = line.startsWith('• ') ? '  ' : '';
    return wrapAnsi(line, width - indent.length)
      .replaceAll('\n', `\n${indent}`)
      .split('\n');
  });
  return lines.map((line) => (margin + line).trimEnd()).join('\n');
}

export function render(message: Message, zone: string, margin = ''): string {
  return wrapped(plain(paragraphsOf(message).join('\n'), zone), margin);
}

export function print(text = ''): void {
  process.stdout.write(`${text}\n`);
}

/** For remarks that are no part of a command's result. */
export function remark(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function printJson(value: object): void {
  print(JSON.stringify(value, null, 2));
}
