import { html, raw } from 'hono/html';
import { chunks } from '../../common/lists.ts';
import { number, percent, sentences } from '../../common/words.ts';
import { WORDING } from '../../notifications/messages/causes.ts';
import type { TargetFigures } from '../figures.ts';
import type { WeeklyReport } from '../report.ts';
import { type Cell, heatOf, placesOf } from './heat.ts';
import type { Measured } from './quota-words.ts';
import { measuredIn, quotaFacts, quotaVerdict, WEEKDAYS } from './quota-words.ts';
import { COLUMNS, caveatOf, cellsOf, minutes, recommend, titleOf, verdictOf } from './words.ts';

export type Html = ReturnType<typeof html>;

const LEGEND = {
  up: 'Probes passed',
  some: 'Up to 15 min lost',
  much: 'Up to 45 min lost',
  all: 'More lost',
  unknown: 'Unknown',
};

const PAGE_STYLE = `
:root { color-scheme: light dark; font: 16px/1.45 system-ui, sans-serif }
body { max-width: 68rem; margin: 0 auto; padding: 1rem }`;

export const REPORT_STYLE = `.report {
h1 { font-size: 1.6rem; margin-bottom: .4rem }
h2 { margin: 1.6rem 0 .7rem }
h3 { grid-column: 1 / -1; margin: 0; font-size: 1rem }
h3, li, dd { overflow-wrap: anywhere }
li { margin-bottom: .4rem }
.lead { font-size: 1.15rem; font-weight: 600; margin: 0 }
section { display: grid; grid-template-columns: repeat(auto-fit, minmax(clamp(45%, 22rem, 100%), 1fr)); gap: .6rem 2rem; align-items: start;
  padding: 1rem 0; border-top: 1px solid #8886 }
section:nth-of-type(n + 40) { content-visibility: auto; contain-intrinsic-size: auto 14rem }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1rem; margin: 0 }
dd { margin: 0 }
dt, .note, .heat b { color: light-dark(#555, #aaa) }
.heat { display: grid; grid-template-columns: 2.2rem repeat(24, minmax(0, 1fr)); gap: 2px }
.heat b { font: 400 .72rem/1.1rem system-ui, sans-serif }
.heat .hour { grid-column: span 6 }
i { border-radius: 2px; background: light-dark(#cde8d5, #24503a) }
.some { background: #f6c35b } .much { background: #ea7a35 } .all { background: #b8232c } .none { background: none }
.unknown { background: repeating-linear-gradient(45deg, #8882 0 3px, #8887 3px 4px) }
.days { display: grid; grid-template-columns: 2.4rem 1fr max-content; gap: .3rem .6rem; align-items: center; font-size: .9rem }
.days meter { width: 100%; height: 1.1rem }
.days span:nth-child(3n) { text-align: right }
.legend span { display: inline-block; margin-right: 1rem }
.legend i { display: inline-block; width: 1em; height: 1em; vertical-align: -.15em; margin-right: .3em }
}`;

function cellHtml({ watchedMinutes, lostMinutes, unknownMinutes, causes }: Cell, place: number): Html | string {
  // The seconds between a reset and its check are not worth a colour.
  if (lostMinutes >= 0.5) {
    const shade = lostMinutes <= 15 ? 'some' : lostMinutes <= 45 ? 'much' : 'all';
    const names = [...causes].map((cause) => WORDING[cause].name).join(', ');
    return html`<i class="${shade}" title="${WEEKDAYS[Math.floor(place / 24)]} ${place % 24}:00, ${minutes(lostMinutes)} lost: ${names}"></i>`;
  }
  if (watchedMinutes + unknownMinutes === 0) return raw('<i class="none"></i>');
  // An hour that was partly unwatched is not shown as healthy; a few minutes are only rounding.
  return raw(unknownMinutes > watchedMinutes / 10 ? '<i class="unknown"></i>' : '<i></i>');
}

function targetHtml(figures: TargetFigures, { week, zone }: WeeklyReport, places: number[]): Html {
  const [name, ...cells] = cellsOf(figures, zone);
  const days = chunks(heatOf(figures.timeline, week, places).map(cellHtml), 24);
  return html`<section><h3>${name}</h3>
<dl>${cells.map((cell, index) => cell && html`<dt>${COLUMNS[index + 1]}</dt><dd>${cell}</dd>`)}</dl>
<div class="heat" role="img" aria-label="Time lost in each hour of each day"><b></b>${[0, 6, 12, 18].map((hour) => html`<b class="hour">${hour}:00</b>`)}
${days.map((hours, day) => html`<b>${WEEKDAYS[day]}</b>${hours}`)}</div></section>\n`;
}

function quotaHtml(figures: Measured, zone: string): Html {
  const { target, quota } = figures;
  const limit = typeof target.rpd === 'number' ? target.rpd : null;
  const levels =
    limit === null
      ? html`max="${quota.peakRequests}"`
      : html`max="${limit}" low="${0.8 * limit}" high="${0.99 * limit}" optimum="0"`;
  const days = quota.days.map((count, day) => {
    const share = limit !== null && `(${percent((count ?? 0) / limit)})`;
    return count === null
      ? html`<span>${WEEKDAYS[day]}</span><span></span><span class="note">not counted</span>`
      : html`<span>${WEEKDAYS[day]}</span><meter value="${count}" ${levels} aria-label="${WEEKDAYS[day]}"></meter><span>${sentences(number(count), share)}</span>`;
  });
  return html`<section><h3>${target.id}</h3>
<dl>${quotaFacts(figures, zone).map(([label, value]) => html`<dt>${label}</dt><dd>${value}</dd>`)}</dl>
<div class="days">${days}</div></section>\n`;
}

export function reportHtml(report: WeeklyReport): Html {
  const { icon, verdict, change } = verdictOf(report);
  const places = placesOf(report.week, report.zone);
  const measured = measuredIn(report);
  const actions = report.actions.map((action) => {
    const { subject, evidence, advice } = recommend(action, report.zone);
    return html`<li><code>${subject}</code>: ${evidence} <strong>${advice}</strong></li>`;
  });
  return html`<div class="report"><h1>${titleOf(report)}</h1><p class="lead">${quotaVerdict(report)}</p><p class="lead">${icon} ${verdict}</p><p class="note">${change} ${caveatOf(report)}</p>
${actions.length > 0 && html`<h2>What would help, most first</h2><ol>${actions}</ol>`}
${measured.length > 0 && html`<h2>Quota used each day, fullest first</h2>${measured.map((figures) => quotaHtml(figures, report.zone))}`}
<h2>Time lost, worst first</h2>
<p class="legend note">${Object.entries(LEGEND).map(([shade, label]) => html`<span><i class="${shade}"></i>${label}</span>`)}</p>
${report.targets.map((figures) => targetHtml(figures, report, places))}</div>`;
}

/** One page that needs nothing else: no script, font or image. */
export function reportPage(report: WeeklyReport): string {
  return String(html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${titleOf(report)}</title><style>${raw(PAGE_STYLE + REPORT_STYLE)}</style></head>
<body>${reportHtml(report)}</body></html>`);
}
