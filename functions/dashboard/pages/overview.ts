import { html } from 'hono/html';
import { groupBy } from '../../common/lists.ts';
import { clamp } from '../../common/numbers.ts';
import { targetPath } from '../../common/paths.ts';
import { counted, duration, number } from '../../common/words.ts';
import type { Incident } from '../../incidents/incident.ts';
import { isFiring } from '../../incidents/incident.ts';
import type { Html } from '../../report/formats/page.ts';
import { servedName } from '../../targets/fleet.ts';
import { matchTargets } from '../../targets/names.ts';
import { hasStopped, type Overview } from '../../targets/overview.ts';
import { badgeOf, GROUPS, type Group, type Row } from '../groups.ts';
import { headlineOf } from '../headline.ts';
import { overviewRefreshMs } from '../refresh.ts';
import { badge, icon } from './icons.ts';
import { incidentCard, isUnderWay } from './incidents.ts';
import type { Page } from './layout.ts';
import { quotaBar, stateLine } from './status.ts';

/** What the address asks for: a target's name or part of one, a group, and a page of the list. */
type Filter = Partial<Record<'q' | 'show' | 'page', string>>;

const ROWS_ON_A_PAGE = 100;
const LONGEST_FILTER = 200;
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

/** Those under way that have hit any of these targets, the failing and the latest first. */
function incidentsOf({ incidents, now }: Overview, rows: Row[]): Incident[] {
  const ids = new Set(rows.map(({ status }) => status.target.id));
  const shown = new Set(rows.map(({ status }) => status.incident));
  return incidents
    .filter((one) => isUnderWay(one, now) && (shown.has(one) || one.outages.some(({ target }) => ids.has(target))))
    .sort((a, b) => Number(isFiring(b)) - Number(isFiring(a)) || b.openedAt - a.openedAt);
}

/** A name means what it means in Slack. */
function withName(rows: Row[], name: string): Row[] {
  const meant = new Set(
    matchTargets(
      rows.map(({ status }) => status.target),
      name,
    ),
  );
  return rows.filter(({ status }) => meant.has(status.target));
}

function incidentCards(open: Incident[], overview: Overview): Html | false {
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
  const named = filter.q ? withName(all, filter.q.slice(0, LONGEST_FILTER)) : all;
  const rows = named.filter(({ group }) => group === (filter.show ?? group));
  const { group, headline, detail } = headlineOf(overview, named, incidentsOf(overview, named));
  const inTrouble = (some: Row[]): number =>
    some.filter((row) => row.group === 'failing' || row.group === 'risk').length;
  const outside = inTrouble(all) - inTrouble(named);
  const count = rows.length === all.length ? number(all.length) : `${number(rows.length)} of ${number(all.length)}`;
  const search = html`<form role="search" action="/" id="filter"><input type="search" id="q" name="q" value="${filter.q ?? ''}" aria-label="Filter by project or model" placeholder="Filter by project or model" autocomplete="off">
${filter.show && html`<input type="hidden" name="show" value="${filter.show}">`}</form>`;
  const content = html`<section class="verdict ${group}" id="verdict">${icon(group)}<div><h1 aria-live="polite">${headline}</h1>
<p>${detail} ${outside > 0 && html`Outside this filter, <a href="/">${counted(outside, 'target is', 'targets are')} failing or at risk</a>.`}</p></div></section>
${tiles(named, filter)}${incidentCards(incidentsOf(overview, rows), overview)}
<section id="targets"><h2>Targets <span class="dim" role="status">${count}</span></h2>${table(rows, filter, overview)}</section>`;
  return {
    title: headline,
    section: 'Overview',
    search,
    content,
    live: { refreshMs: overviewRefreshMs(all.length), overview },
  };
}
