import { inZone } from '../common/calendar.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../common/time.ts';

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

export function localTime(at: number, zone: string): string {
  return inZone(at, zone).toFormat('ccc d LLL, HH:mm ZZZZ');
}

/** Slack shows it in each reader's own time zone; `zone` is for where it cannot. */
export function when(at: number, zone: string, format = '{date_short_pretty} at {time}'): string {
  return `<!date^${Math.floor(at / SECOND)}^${format}|${localTime(at, zone)}>`;
}

/** Slack keeps it counting, so it stays true in a message that is not edited. */
export function ago(at: number, zone: string): string {
  return `<!date^${Math.floor(at / SECOND)}^{ago}|at ${localTime(at, zone)}>`;
}

export function number(value: number): string {
  const rounded = value >= 10 ? Math.floor(value + 1e-9) : Number(value.toPrecision(2));
  return String(rounded).replace(/\B(?=(\d{3})+$)/g, (at) => (rounded >= 1000 ? ',' : at));
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

/** Never rounds up to 100%, which would hide an outage. */
export function percent(share: number, digits = 0): string {
  const rounded = Number((100 * share).toFixed(digits));
  return `${share < 1 && rounded === 100 ? 100 - 10 ** -digits : rounded}%`;
}

/** To the nearest tenth, for a share that a few probes have measured. */
export function roughShare(share: number): string {
  return percent(Math.max(1, Math.round(10 * share)) / 10);
}

export function duration(ms: number): string {
  if (ms < 59.5 * SECOND) return `${Math.round(ms / SECOND)} s`;
  const minutes = Math.round(ms / MINUTE);
  if (minutes < 60) return `${minutes} min`;
  if (ms >= 3 * DAY) return `${number(ms / DAY)} days`;
  const hours = Math.floor((minutes * MINUTE) / HOUR);
  return minutes % 60 === 0 ? `${hours} h` : `${hours} h ${minutes % 60} min`;
}

export function pace(perMinute: number): string {
  if (perMinute >= 1) return `${number(perMinute)} a minute`;
  return perMinute * 60 >= 1 ? `${number(perMinute * 60)} an hour` : `one every ${duration(MINUTE / perMinute)}`;
}

/** "a, b and c", or "a, b, c and 4 more". */
export function listed(items: string[], most = 5): string {
  const shown = items.length > most ? [...items.slice(0, most), `${number(items.length - most)} more`] : items;
  return shown.length <= 1 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
