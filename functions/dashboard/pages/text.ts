import { html } from 'hono/html';
import { localTime } from '../../common/calendar.ts';
import { iso, SECOND } from '../../common/time.ts';
import type { Part } from '../../common/words.ts';
import type { Html } from '../../report/formats/page.ts';
import { unescaped } from '../../slack/unescaped.ts';

export type TimeStyle = 'clock' | 'seconds' | 'date';

const MARKS = /(`[^`]*`|\*[^*\n]+\*|<[^<>]+>)/;

/** The page's script rewrites it in the reader's own zone. */
export function time(at: number, zone: string, style: TimeStyle = 'date'): Html {
  return html`<time datetime="${iso(at)}" data-style="${style}">${localTime(at, zone)}</time>`;
}

function entity(inside: string, zone: string): Html | string {
  const [target = '', label = target] = inside.split('|').map(unescaped);
  const [, seconds, format] = /^!date\^(\d+)\^(.*)/.exec(target) ?? [];
  if (seconds) return time(Number(seconds) * SECOND, zone, format === '{time}' ? 'clock' : 'date');
  return /^https?:\/\//.test(target) ? html`<a href="${target}">${label}</a>` : label;
}

/** A sentence that was written for Slack, so that the page and the alert say the same. All its text is escaped anew. */
export function sentence(mrkdwn: Part, zone: string): Html {
  const parts = (mrkdwn || '').split(MARKS).map((part, index) => {
    const inside = part.slice(1, -1);
    if (index % 2 === 0) return unescaped(part);
    if (part.startsWith('`')) return html`<code>${unescaped(inside)}</code>`;
    return part.startsWith('*') ? html`<strong>${sentence(inside, zone)}</strong>` : entity(inside, zone);
  });
  return html`${parts}`;
}

/** Terms and what they stand for. A term with nothing to say is left out. */
export function facts(rows: [term: string, value: Html | Part][]): Html {
  return html`<dl class="facts">${rows.map(([term, value]) => value && html`<dt>${term}</dt><dd>${value}</dd>`)}</dl>`;
}
