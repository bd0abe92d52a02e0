import uPlot from 'uplot';
import type { Chart, Series } from '../chart.ts';
import { readersTime } from './times.ts';

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 2 });
const drawn = new Map<HTMLElement, { plot: uPlot; source: string }>();
const sizes = new ResizeObserver((entries) => {
  for (const { target } of entries)
    drawn.get(target as HTMLElement)?.plot.setSize({ width: target.clientWidth, height: target.clientHeight });
});

function colour(name: string): string {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`);
}

const crosses: uPlot.Series.PathBuilder = (plot, index) => {
  const [stroke, arm] = [new Path2D(), 3.5 * devicePixelRatio];
  plot.data[index]?.forEach((value, place) => {
    if (typeof value !== 'number') return;
    const [x, y] = [plot.valToPos(plot.data[0][place] ?? 0, 'x', true), plot.valToPos(value, 'y', true)];
    for (const slope of [arm, -arm]) stroke.addPath(new Path2D(`M${x - arm} ${y - slope}L${x + arm} ${y + slope}`));
  });
  return { stroke };
};

function lookOf({ label, style }: Series): uPlot.Series {
  const looks: Record<Series['style'], uPlot.Series> = {
    used: { fill: `${colour('accent')}22` },
    forecast: { dash: [8, 6] },
    usual: { stroke: colour('dim'), dash: [2, 4] },
    limit: { stroke: colour('failing'), dash: [14, 4, 2, 4], width: 1.5 },
    bars: { width: 0, fill: colour('accent'), paths: uPlot.paths.bars?.({ size: [0.7] }) },
    passed: { paths: () => null, points: { show: true, size: 4, fill: colour('accent') } },
    failed: { stroke: colour('failing'), width: 1.5, paths: crosses },
  };
  const look = looks[style];
  const dash = look.dash?.map((length) => length * devicePixelRatio);
  return { label, stroke: colour('accent'), width: 2, spanGaps: true, points: { show: false }, ...look, dash };
}

function draw(element: HTMLElement, { from, until, unit, series }: Chart): uPlot {
  const axis = {
    font: `12px ${getComputedStyle(element).fontFamily}`,
    stroke: colour('dim'),
    grid: { stroke: colour('line'), width: 1 },
    ticks: { show: false },
  };
  const readout = Object.assign(document.createElement('div'), { className: 'readout' });
  const showReadout = ({ cursor: { idx: place }, data }: uPlot): void => {
    const values = series.flatMap(({ label }, index) => {
      const value = data[index + 1]?.[place ?? -1];
      return typeof value === 'number' ? `${label}: ${value.toLocaleString('en')} ${unit}` : [];
    });
    readout.textContent = values.length > 0 ? [readersTime(data[0][place ?? 0] ?? 0), ...values].join(' · ') : '';
  };
  const options: uPlot.Options = {
    width: element.clientWidth,
    height: element.clientHeight,
    ms: 1,
    legend: { show: false },
    cursor: { y: false, drag: { x: false } },
    scales: { x: { range: [from, until] }, y: { range: (_, __, most) => [0, 1.08 * Math.max(1, most)] } },
    axes: [
      { ...axis, size: 28, space: 80, values: (_, times) => times.map((at) => readersTime(at)) },
      { ...axis, size: 46, values: (_, values) => values.map(COMPACT.format) },
    ],
    series: [{}, ...series.map(lookOf)],
    hooks: { setCursor: [showReadout] },
  };
  const tables = series.map(
    ({ points }): uPlot.AlignedData => [points.map(([at]) => at), points.map(([, value]) => value)],
  );
  const plot = new uPlot(options, uPlot.join(tables), element);
  plot.root.append(readout);
  return plot;
}

/** Draws the charts whose figures have changed, or with `all`, every one. */
export function drawCharts(all = false): void {
  for (const [element, { plot, source }] of drawn) {
    if (!all && element.isConnected && element.dataset.chart === source) continue;
    plot.destroy();
    sizes.unobserve(element);
    drawn.delete(element);
  }
  for (const element of document.querySelectorAll<HTMLElement>('[data-chart]')) {
    const source = element.dataset.chart ?? '';
    if (!drawn.has(element)) drawn.set(element, { plot: draw(element, JSON.parse(source)), source });
    sizes.observe(element);
  }
}
