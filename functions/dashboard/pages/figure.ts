import { html } from 'hono/html';
import { unique } from '../../common/lists.ts';
import { number } from '../../common/words.ts';
import type { Html } from '../../report/formats/page.ts';
import type { Chart, Series } from '../chart.ts';
import { time } from './text.ts';

const MOST_ROWS = 62;
const SWATCHES: Partial<Record<Series['style'], string>> = {
  bars: 'M8 12V5m4 7V1m4 11V4',
  passed: 'M12 6h.1',
  failed: 'm8 2 8 8m0-8-8 8',
};

/** A chart for the page's script to draw, with its key, and its figures as a table for whoever cannot see or point. */
export function figure(id: string, label: string, chart: Chart, zone: string): Html {
  const series = chart.series.map((one) => ({ ...one, values: new Map(one.points) }));
  const times = unique(series.flatMap(({ points, style }) => (style === 'limit' ? [] : points.map(([at]) => at))));
  const rows = times
    .sort((a, b) => a - b)
    .slice(-MOST_ROWS)
    .map((at) => {
      const cells = series.map(({ values, style, points }) => (style === 'limit' ? points[0]?.[1] : values.get(at)));
      return html`<tr><th scope="row">${time(at, zone, 'clock')}</th>${cells.map((value) => html`<td>${value !== undefined && number(value)}</td>`)}</tr>`;
    });
  const key = series.map(
    ({ label: name, style }) =>
      html`<li><svg class="swatch ${style}" aria-hidden="true"><path d="${SWATCHES[style] ?? 'M0 6h24'}"/></svg>${name}</li>`,
  );
  return html`<div class="chart" id="chart-${id}" role="img" aria-label="${label}" data-chart="${JSON.stringify(chart)}"></div>
<div class="under"><ul class="key">${key}</ul>
<details id="table-${id}"><summary>${times.length > MOST_ROWS ? 'Latest figures' : 'Figures'}</summary>
<div class="scroll" tabindex="0" role="region" aria-label="${label}, as a table"><table><thead><tr><th scope="col">Time</th>${series.map((one) => html`<th scope="col">${one.label}</th>`)}</tr></thead><tbody>${rows}</tbody></table></div></details></div>`;
}
