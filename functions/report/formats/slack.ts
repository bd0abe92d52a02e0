import { inZone } from '../../common/calendar.ts';
import { groupBy } from '../../common/lists.ts';
import { clip } from '../../common/redact.ts';
import { counted, number, sentences } from '../../common/words.ts';
import { type Family, familyOf } from '../../detection/causes.ts';
import { type Block, bullets, context, header, type Message, section } from '../../slack/blocks.ts';
import { code, inert } from '../../slack/text.ts';
import type { Action } from '../actions.ts';
import type { WeeklyReport } from '../report.ts';
import { isDown, lostMinutesOf } from '../timeline.ts';
import type { Measured } from './quota-words.ts';
import { measuredIn, quotaFacts, quotaVerdict, WEEKDAYS } from './quota-words.ts';
import { COLUMNS, caveatOf, cellsOf, recommend, titleOf, verdictOf } from './words.ts';

const MOST_ACTIONS = 3;
const MOST_TARGETS = 10;
const MOST_SHARED_SPELLS = 5;
const MOST_QUOTAS = 5;
const SERIES_NAME_LENGTH = 20;
/** Each fits that length. */
const SERIES_NAMES: Record<Family, string> = {
  daily: 'Daily quota',
  minute: 'Per-minute limits',
  overload: 'Google’s errors',
  gateway: 'Gateway’s limits',
  network: 'No reply',
  billing: 'Billing',
  access: 'Keys and access',
  model: 'Model unavailable',
  spend: 'Spend limit',
};

function actionLine(action: Action, zone: string): string {
  const { subject, evidence, advice } = recommend(action, zone);
  return `${code(subject)}: ${inert(evidence)} *${inert(advice)}*`;
}

function chart({ week, zone, targets }: WeeklyReport): Block[] {
  const days = Array.from({ length: 7 }, (_, index) => {
    const day = inZone(week.from, zone).plus({ days: index });
    return { label: day.toFormat('ccc'), from: day.toMillis(), until: day.plus({ days: 1 }).toMillis() };
  });
  const down = groupBy(
    targets.flatMap(({ timeline }) => timeline.filter(isDown)),
    ({ state }) => familyOf(state),
  );
  const series = [...down].map(([family, stretches]) => ({
    name: SERIES_NAMES[family],
    data: days.map((day) => ({
      label: day.label,
      value: Number((lostMinutesOf(stretches, day) / 60).toFixed(1)),
    })),
  }));
  if (series.length === 0) return [];
  const axis = { categories: days.map(({ label }) => label), y_label: 'Hours, summed over targets' };
  return [
    { type: 'data_visualization', title: 'Time lost each day', chart: { type: 'bar', series, axis_config: axis } },
  ];
}

function quotaChart(measured: Measured[]): Block[] {
  const charted = measured.filter(({ quota }) => quota.peakShare !== null).slice(0, MOST_QUOTAS);
  // Slack has no gap in a series, and a day that was not counted must not show as nothing used.
  const weekdays = [...WEEKDAYS.keys()].filter((day) => charted.every(({ quota }) => quota.days[day] !== null));
  if (charted.length === 0 || weekdays.length === 0) return [];
  const isOneProject = charted.every(({ target }) => target.project === charted[0]?.target.project);
  const series = charted.map(({ target, quota }, index) => ({
    name: clip(
      `${index + 1}. ${isOneProject ? '' : `${target.project} `}${target.model.replace(/^gemini-/, '')}`,
      SERIES_NAME_LENGTH,
    ),
    data: weekdays.map((day) => ({
      label: WEEKDAYS[day] ?? '',
      value: Math.round((100 * (quota.days[day] ?? 0)) / Number(target.rpd)),
    })),
  }));
  const axis = { categories: weekdays.map((day) => WEEKDAYS[day] ?? ''), y_label: '% of the daily limit' };
  return [
    { type: 'data_visualization', title: 'Quota used each day', chart: { type: 'bar', series, axis_config: axis } },
  ];
}

/** The fullest quotas. Where no chart can be shown, `withDays` gives each day's use in words. */
function quotaLines(measured: Measured[], zone: string, most: number, withDays: boolean): Block[] {
  return section(
    ...measured.slice(0, most).map((figures, index) => {
      const days = figures.quota.days.map((count, day) => `${WEEKDAYS[day]} ${count === null ? '–' : number(count)}`);
      const facts = quotaFacts(figures, zone).map(([label, value]) => `${label}: ${inert(value)}`);
      return `${index + 1}. ${code(figures.target.id)}\n${facts.join(' · ')}${withDays ? `\n${days.join(' · ')}` : ''}`;
    }),
  );
}

function table(rows: string[][]): Block {
  // Slack refuses an empty cell.
  const cells = [COLUMNS, ...rows].map((row) => row.map((text) => ({ type: 'raw_text' as const, text: text || '–' })));
  return { type: 'table', rows: cells, column_settings: COLUMNS.map(() => ({ is_wrapped: true })) };
}

function rowLines([target = '', ...cells]: string[]): string {
  const facts = cells.flatMap((cell, index) => (cell ? `${COLUMNS[index + 1]}: ${inert(cell)}` : []));
  return `${code(target)}\n${facts.join(' · ')}`;
}

/** A quiet week with no usage figures is three lines. `mostTargets` is how many are listed. */
export function reportMessage(report: WeeklyReport, mostTargets = MOST_TARGETS): Message {
  const { zone, actions, targets } = report;
  const title = titleOf(report);
  const { icon, verdict, change } = verdictOf(report);
  const measured = measuredIn(report);
  const lead = quotaVerdict(report);
  const text = sentences(`${title}.`, lead && inert(lead), verdict);
  const quotaBlocks = (isPlain: boolean): Block[] => [
    ...header(title),
    ...section(lead && `*${inert(lead)}*`),
    ...(isPlain ? [] : quotaChart(measured)),
    ...quotaLines(measured, zone, mostTargets === MOST_TARGETS ? MOST_QUOTAS : mostTargets, isPlain),
  ];
  const top = actions.slice(0, MOST_ACTIONS);
  if (report.totals.incidents === 0) {
    const lines = [
      measured.length === 0 && `*${title}*`,
      sentences(icon, verdict, change),
      ...bullets(top.map((action) => actionLine(action, zone))),
    ];
    const blocks = [...section(...lines), ...context(report.hasData && caveatOf(report))];
    if (measured.length === 0) return { text, blocks };
    return { text, blocks: [...quotaBlocks(false), ...blocks], plainBlocks: [...quotaBlocks(true), ...blocks] };
  }
  const shared = actions.slice(MOST_ACTIONS).filter(({ kind, targets: hit }) => kind === 'overload' && hit.length > 1);
  const opening = [
    ...section(`${icon} *${verdict}*`, change),
    ...section('*What would help most*', ...top.map((action, index) => `${index + 1}. ${actionLine(action, zone)}`)),
    ...section(
      shared.length > 0 && '*Shared by several projects*',
      ...bullets(shared.slice(0, MOST_SHARED_SPELLS).map((action) => actionLine(action, zone))),
    ),
  ];
  const rows = targets.slice(0, mostTargets).map((figures) => cellsOf(figures, zone));
  const more = targets.length - rows.length;
  const closing = context(
    caveatOf(report),
    more > 0 && `${counted(more, 'more target')} and every recommendation are in \`quota-canary report --html\`.`,
  );
  return {
    text,
    blocks: [...quotaBlocks(false), ...opening, ...chart(report), table(rows), ...closing],
    plainBlocks: [...quotaBlocks(true), ...opening, ...section('*Worst targets*', ...rows.map(rowLines)), ...closing],
  };
}
