import { html } from 'hono/html';
import { duration } from '../../common/words.ts';
import { KEY_LASTS_MS } from '../access.ts';
import type { Page } from './layout.ts';

const REASONS = {
  no_link: 'This dashboard is private.',
  link_expired: `That link has expired. A link works for ${duration(KEY_LASTS_MS.link)}.`,
  link_wrong: 'That link does not work. It may be cut short, or the dashboard’s secret has been rotated since.',
  session_ended: 'You have been signed out, because your time was up or the dashboard’s secret was rotated.',
};
export type NoEntry = keyof typeof REASONS;

export function noEntryPage(reason: NoEntry): Page {
  const content = html`<section class="card narrow"><h1>Sign in with a link</h1><p>${REASONS[reason]}</p>
<p>To get a link, do one of these:</p>
<ul><li>In Slack, type <code>/quota dashboard</code>.</li>
<li>In a terminal, run <code>npx quota-canary dashboard</code>. Add <code>--deployed</code> if the monitor runs on AWS.</li></ul>
<p>Open the link in this browser, and then reload this page.</p></section>`;
  return { title: 'Sign in', status: 401, content };
}

export function notFoundPage(reason: string): Page {
  const content = html`<section class="card narrow"><h1>Not found</h1><p>${reason}</p><p><a href="/">Go to the overview</a></p></section>`;
  return { title: 'Not found', status: 404, content };
}

export function brokenPage(): Page {
  const content = html`<section class="card narrow"><h1>The monitor could not read its data</h1>
<p>This says nothing about Gemini. The page tries again every 30 seconds. The monitor’s log has the reason.</p></section>`;
  return { title: 'Not available', status: 503, content };
}
