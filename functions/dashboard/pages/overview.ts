import { html } from 'hono/html';
import { groupBy } from '../../common/lists.ts';
import { clamp } from '../../common/numbers.ts';
import { targetPath } from '../../common/paths.ts';
import { counted, duration, number } from '../../common/words.ts';
import { isFiring } from '../../incidents/incident.ts';
import type { Html } from '../../report/formats/page.ts';
import { scopesOf, servedName } from '../../targets/fleet.ts';
import { hasStopped, type Overview, type StatusWithUsage } from '../../targets/overview.ts';
import { type Badge, badgeOf, GROUPS, type Group } from '../groups.ts';
import { headlineOf } from '../headline.ts';
import { overviewRefreshMs } from '../refresh.ts';
import { badge, icon } from './icons.ts';
import { incidentCard, isUnderWay } from './incidents.ts';
import type { Page } from './layout.ts';
import { quotaBar, stateLine } from './status.ts';

/** What the address asks for: words that a target's name must have, a group, and a page of the list. */
type Filter = Partial<Record<'q' | 'show' | 'page', string>>;
type Row = Badge & { status: StatusWithUsage };

const ROWS_ON_A_PAGE = 100;
const MOST_INCIDENTS = 6;
const ORDER = Object.keys(GROUPS) as Group[];

function addressOf({ q, show, page }: Filter): string {
  const query = new URLSearchParams({ ...(q && { q }), ...(show && { show }), ...(page && { page }) });
  return query.size > 0 ? `/?${query}` : '/';
}

function tiles(rows: Row[], { q, show }: Filter): Html {
  const groups = groupBy(rows, ({ group }) => group);
  const items = ORDER.map((group) => {
    const count = groups.get(group)?.length ?? 0;
    const href = addressOf({ q, show: show === group ? undefined : group });
    return html`<a class="tile ${count > 0 ? group : 'none'}" href="${href}" aria-current="${String(show === group)}"><strong>${number(count)}</strong><span>${icon(group)}${GROUPS[group]}</span></a>`;
  });
  return html`<nav class="tiles" aria-label="Targets by state">${items}</nav>`;
}

function incidents(overview: Overview, rows: Row[]): Html | false {
  const { now } = overview;
  const scopes = new Set(overview.incidents.length > 0 ? rows.flatMap(({ status }) => scopesOf(status.target)) : []);
  const open = overview.incidents
    .filter((incident) => isUnderWay(incident, now) && scopes.has(incident.scope))
    .toSorted((a, b) => Number(isFiring(b)) - Number(isFiring(a)) || b.openedAt - a.openedAt);
  const cards = open.slice(0, MOST_INCIDENTS).map((incident) => incidentCard(incident, overview));
  const rest = open.length - cards.length;
  return (
    open.length > 0 &&
    html`<section id="incidents"><h2>Open incidents</h2><div class="cards">${cards}</div>
${rest > 0 && html`<p class="dim">${counted(rest, 'earlier incident')} ${rest === 1 ? 'is' : 'are'} open too. The list below has every target.</p>`}</section>`
  );
}

function tableRow({ status, ...state }: Row, overview: Overview): Html {
  const { target, usage } = status;
  const { zone, now } = overview;
  const source = usage && { google: 'Google', applications: 'Applications' }[usage.source];
  return html`<tr id="row-${encodeURIComponent(target.id)}">
<th scope="row"><a href="${targetPath(target.id)}"><span class="project">${target.project}</span> <span>${servedName(target)}</span></a></th>
<td>${badge(state)}${stateLine(status, overview)}</td>
<td>${quotaBar(status, zone, now)}</td>
<td class="dim source">${usage && html`${source}, <span>${duration(Math.max(0, now - usage.asOf))} ago</span>`}</td></tr>`;
}

function table(rows: Row[], filter: Filter, overview: Overview): Html {
  if (rows.length === 0) return html`<p class="card empty">No target matches. <a href="/">Show them all</a></p>`;
  const pages = Math.ceil(rows.length / ROWS_ON_A_PAGE);
  const page = clamp(Math.floor(Number(filter.page)) || 1, 1, pages);
  const turn = (to: number, label: string): Html | false =>
    to >= 1 && to <= pages && html`<a href="${addressOf({ ...filter, page: String(to) })}">${label}</a>`;
  const shown = rows.slice((page - 1) * ROWS_ON_A_PAGE, page * ROWS_ON_A_PAGE);
  return html`<table class="card targets"><thead><tr><th scope="col">Target</th><th scope="col">State</th><th scope="col">Today’s quota</th><th scope="col">Usage from</th></tr></thead>
<tbody>${shown.map((row) => tableRow(row, overview))}</tbody></table>
${pages > 1 && html`<nav class="pages" aria-label="Pages">${turn(page - 1, 'Previous')}<span>Page ${page} of ${pages}</span>${turn(page + 1, 'Next')}</nav>`}
${shown.some(({ status }) => status.usage) && html`<p class="dim">A bar is solid up to what is used, and hatched up to where the day is forecast to end. Applications’ figures are a lower bound.</p>`}`;
}

export function overviewPage(overview: Overview, asked: Filter): Page {
  const filter = { ...asked, show: ORDER.find((group) => group === asked.show) };
  const isStopped = hasStopped(overview);
  const all = overview.statuses
    .map((status) => ({ status, ...badgeOf(status, isStopped) }))
    .sort((a, b) => ORDER.indexOf(a.group) - ORDER.indexOf(b.group));
  const words = (filter.q ?? '').toLowerCase().split(/\s+/, 10);
  const named = all.filter(({ status: { target } }) =>
    words.every((word) => `${target.project}/${servedName(target)}`.toLowerCase().includes(word)),
  );
  const rows = named.filter(({ group }) => group === (filter.show ?? group));
  const { group, headline, detail } = headlineOf(overview, all);
  const count = rows.length === all.length ? number(all.length) : `${number(rows.length)} of ${number(all.length)}`;
  const content = html`<section class="verdict ${group}" id="verdict">${icon(group)}<div><h1 aria-live="polite">${headline}</h1><p>${detail}</p></div></section>
${tiles(named, filter)}${incidents(overview, rows)}
<section id="targets"><header class="heading"><h2>Targets <span class="dim" role="status">${count}</span></h2>
<form role="search" action="/" id="filter"><input type="search" id="q" name="q" value="${filter.q ?? ''}" aria-label="Filter by project or model" placeholder="Filter by project or model" autocomplete="off">
${filter.show && html`<input type="hidden" name="show" value="${filter.show}">`}</form></header>
${table(rows, filter, overview)}</section>`;
  return {
    title: headline,
    section: 'Overview',
    content,
    live: { refreshMs: overviewRefreshMs(all.length), overview },
  };
}
