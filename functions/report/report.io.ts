import { weekOf } from '../common/calendar.ts';
import { groupBy } from '../common/lists.ts';
import { iso, type Period } from '../common/time.ts';
import type { JobOf } from '../jobs/job.ts';
import { type Context, followUp, isDue, type Reader } from '../jobs/runtime.ts';
import { announce } from '../notifications/post.io.ts';
import { ONLY } from '../store/store.ts';
import { NO_CHANNEL } from '../targets/fleet.ts';
import { reportJson } from './formats/json.ts';
import { reportMessage } from './formats/slack.ts';
import { readHistories } from './history.io.ts';
import { buildReport, type WeeklyReport } from './report.ts';
import { dueWeeks, weekBefore } from './schedule.ts';

/** The log and `simulate` carry a report only while it fits in an item beside its message. */
const MOST_LOGGED_BYTES = 300_000;

export async function readReport(reader: Reader, which: 'last' | 'this'): Promise<WeeklyReport> {
  const zone = reader.fleet.config.timezone;
  const thisWeek = weekOf(reader.now(), zone);
  const week = which === 'this' ? thisWeek : weekBefore(thisWeek, zone);
  return buildReport(await readHistories(reader, week), week, zone, reader.now());
}

async function postReports(context: Context, week: Period): Promise<void> {
  const { channel: main, timezone } = context.fleet.config;
  const histories = await readHistories(context, week);
  const parts = groupBy(histories, ({ target }) => target.channel);
  // The main channel gets the whole, unless there is none and every project has its own.
  if (main !== NO_CHANNEL || parts.has(main)) parts.set(main, histories);
  for (const [channel, part] of parts) {
    const report = buildReport(part, week, timezone, context.now());
    if (!report.hasData) continue;
    const json = reportJson(report);
    const logged =
      JSON.stringify(json).length <= MOST_LOGGED_BYTES
        ? json
        : { ...json, targets: json.targets.slice(0, 200), recommendations: json.recommendations.slice(0, 10) };
    await announce(context, `report ${iso(week.from)}`, channel, reportMessage(report), {
      event: 'report',
      report: logged,
    });
  }
}

/** Posts each weekly report that is due, however late. */
export async function report(context: Context, job: JobOf<'report'>): Promise<void> {
  const item = await context.store.reports.open(ONLY);
  if (!(await isDue(context, job, item))) return;
  const { weeks, nextAt } = dueWeeks(context.fleet.config, item.value.doneWeek, context.now());
  // On the first run there is nothing to report on.
  if (item.exists) for (const week of weeks) await postReports(context, week);
  const doneWeek = weeks.at(-1)?.from ?? item.value.doneWeek;
  if (await item.tryWrite({ value: { doneWeek }, dueAt: nextAt })) await followUp(context, { kind: 'report' }, nextAt);
}

export function readWeekChoice(text: string): 'last' | 'this' | undefined {
  const choice = /^(?:for )?(last|previous|this|current|)[ -]?(?:week)?$/i.exec(text.trim())?.[1]?.toLowerCase();
  if (choice === undefined) return undefined;
  return choice === 'this' || choice === 'current' ? 'this' : 'last';
}
