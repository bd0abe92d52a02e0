import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { mock } from 'node:test';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { Message } from 'slack-blocks-to-jsx';
import { launchBrowser } from '../support/dashboard.ts';
import { drawDashboard } from './dashboard.ts';
import { scenes } from './scenes.ts';

// npm run pictures: draws every kind of message, and the dashboard, into pictures/, with the Chromium at $CHROMIUM.

process.env.TZ = 'Europe/Berlin';
const STYLE = readFileSync('node_modules/slack-blocks-to-jsx/dist/style.css', 'utf8');
const LOGO = `data:image/svg+xml,${encodeURIComponent('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><rect width="9" height="9" fill="#f6c35b"/><circle cx="6" cy="3.5" r=".8"/></svg>')}`;
const NAMES = { users: [{ id: 'U0ASKER', name: 'you' }], user_groups: [{ id: 'S0ONCALL', name: 'on-call' }] };

function markup({ blocks: sent, at, readAt = at, threadTs }) {
  // The renderer takes `verbatim` to mean no formatting at all, where Slack means no automatic links.
  const blocks = JSON.parse(JSON.stringify(sent, (key, value) => (key === 'verbatim' ? undefined : value)));
  // Slack words a date, as in "tomorrow", from the time at which it is read.
  mock.timers.enable({ apis: ['Date'], now: readAt });
  const message = renderToStaticMarkup(
    createElement(Message, {
      blocks,
      logo: LOGO,
      name: 'quota-canary',
      time: new Date(at),
      data: NAMES,
      theme: 'light',
    }),
  );
  mock.timers.reset();
  return `<div style="padding: 10px 16px 10px ${threadTs ? 60 : 16}px">${message}</div>`;
}

const { messages, page: report } = await scenes();
mkdirSync('pictures', { recursive: true });
const browser = await launchBrowser();

async function draw(name, html, width) {
  const page = await browser.newPage({ viewport: { width, height: 100 }, offline: true });
  await page.setContent(html);
  const { scrollWidth, scrollHeight } = await page.evaluate(
    '({ scrollWidth: document.body.scrollWidth, scrollHeight: document.body.scrollHeight })',
  );
  if (name.startsWith('page') && scrollWidth > width) throw new Error(`${name} is wider than its window.`);
  await page.setViewportSize({ width, height: scrollHeight });
  await page.screenshot({ path: `pictures/${name}.png`, fullPage: true });
  console.log(`pictures/${name}.png`);
}

for (const [name, shown] of Object.entries(messages)) {
  await draw(
    name,
    `<!doctype html><style>${STYLE} body { margin: 0; font-family: Lato, sans-serif; overflow-wrap: anywhere }</style>${shown.map(markup).join('')}`,
    720,
  );
}
await draw('page-wide', report, 1200);
await draw('page-narrow', report, 360);
await drawDashboard(browser);
await browser.close();
copyFileSync('pictures/dashboard-overview.png', 'docs/dashboard.png');
copyFileSync('pictures/dashboard-target.png', 'docs/target.png');
for (const name of ['alert', 'warning']) copyFileSync(`pictures/${name}.png`, `docs/${name}.png`);
