import { html } from 'hono/html';
import { reportPath } from '../../common/paths.ts';
import { DAY, type Period } from '../../common/time.ts';
import { reportHtml } from '../../report/formats/page.ts';
import { daysOf, titleOf } from '../../report/formats/words.ts';
import type { WeeklyReport } from '../../report/report.ts';
import { DAYS_KEPT } from '../../usage/past-days.ts';
import type { Page } from './layout.ts';

/** `weeks` start with this one. */
export function reportsPage(weeks: Period[], zone: string): Page {
  const items = weeks.map(
    (week, index) =>
      html`<li><a href="${reportPath(week, zone)}">${daysOf(week, zone)}</a><span class="dim">${['This week so far', 'Last week'][index]}</span></li>`,
  );
  const content = html`<section class="card narrow"><h1>Weekly reports</h1>
<p class="dim">A week runs from Monday to Sunday in ${zone}.</p><ul class="rows">${items}</ul></section>`;
  return { title: 'Weekly reports', section: 'Reports', content };
}

export function weekPage(report: WeeklyReport, now: number): Page {
  const isPastUsage = now - report.week.from > DAYS_KEPT * DAY && report.targets.every(({ history }) => !history.filed);
  const content = html`<div class="card">${reportHtml(report)}
${isPastUsage && html`<p class="dim">No summary of this week’s usage was kept, so the report lacks some or all of it.</p>`}</div>`;
  return { title: titleOf(report), section: 'Reports', content };
}
