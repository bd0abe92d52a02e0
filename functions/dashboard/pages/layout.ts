import { html } from 'hono/html';
import { monitorFaults } from '../../commands/messages/status.ts';
import type { Html } from '../../report/formats/page.ts';
import type { Overview } from '../../targets/overview.ts';
import { icon, SYMBOLS } from './icons.ts';
import { sentence, time } from './text.ts';

export interface Page {
  title: string;
  content: Html;
  /** Goes in the top bar, where nothing moves it while someone types. */
  search?: Html;
  status?: 401 | 404 | 503;
  section?: 'Overview' | 'Reports';
  /** Set on a page that keeps itself current. */
  live?: { refreshMs: number; overview: Overview };
}

const SECTIONS = { Overview: '/', Reports: '/reports' };

export function layout({ title, content, search, status, section, live }: Page, version: string): Html {
  const links = Object.entries(SECTIONS).map(
    ([name, href]) => html`<a href="${href}" aria-current="${name === section ? 'page' : 'false'}">${name}</a>`,
  );
  const updated = live && time(live.overview.now, live.overview.zone, 'seconds');
  const faults = (live ? monitorFaults(live.overview) : []).map(
    (line) => html`<p class="notice">${icon('risk')}<span>${sentence(line, 'UTC')}</span></p>`,
  );
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><meta name="robots" content="noindex">${status === 503 && html`<meta http-equiv="refresh" content="30">`}
<title>${title} · quota-canary</title>
<link rel="icon" href="/assets/icon.svg?v=${version}"><link rel="stylesheet" href="/assets/style.css?v=${version}">
<script type="module" src="/assets/app.js?v=${version}"></script></head>
<body data-refresh-ms="${live?.refreshMs ?? ''}" data-version="${version}">${SYMBOLS}
<header class="top"><a class="skip" href="#main">Skip to the content</a>
<a class="brand" href="/"><img src="/assets/icon.svg?v=${version}" alt="" width="26" height="26">quota-canary</a>
${status !== 401 && html`<nav aria-label="Sections">${links}</nav>`}
${search}${updated && html`<p class="updated">Updated ${updated}</p>`}</header>
<main id="main">
${updated && html`<p class="notice" id="offline" role="alert" hidden>${icon('risk')}<span>The monitor is not answering. This page is as it was at ${updated}, and none of it is current.</span></p>`}
${faults}${content}</main></body></html>`;
}
