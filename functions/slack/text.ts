import { localTime } from '../common/calendar.ts';
import { SECOND } from '../common/time.ts';

/** Makes outside text inert in Slack and in a terminal: no entity, mention, code fence or control character survives. */
export function inert(text: string): string {
  return text
    .replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, ' ')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replaceAll('`', 'ˋ')
    .replace(/@(?=here|channel|everyone)/gi, '@\u200b');
}

export function code(text: string): string {
  return `\`${inert(text)}\``;
}

export function codeBlock(text: string): string {
  return `\`\`\`${text.split('\n').map(inert).join('\n')}\`\`\``;
}

export function link(url: string, label: string): string {
  return `<${inert(url.replace(/[|`*]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`))}|${inert(label)}>`;
}

export function mention(id: string): string {
  if (id === 'here' || id === 'channel') return `<!${id}>`;
  return id.startsWith('S') ? `<!subteam^${id}>` : `<@${id}>`;
}

/** Slack shows it in each reader's own time zone; `zone` is for where it cannot. */
export function when(at: number, zone: string, format = '{date_short_pretty} at {time}'): string {
  return `<!date^${Math.floor(at / SECOND)}^${format}|${localTime(at, zone)}>`;
}

/** Slack keeps it counting, so it stays true in a message that is not edited. */
export function ago(at: number, zone: string): string {
  return `<!date^${Math.floor(at / SECOND)}^{ago}|at ${localTime(at, zone)}>`;
}
