import { weekOf } from '../common/calendar.ts';
import { groupBy } from '../common/lists.ts';
import { reportPath } from '../common/paths.ts';
import { DAY, iso, type Period } from '../common/time.ts';
import type { JobOf } from '../jobs/job.ts';
import { type Context, followUp, isDue, type Reader } from '../jobs/runtime.ts';
import { linkBlocks } from '../notifications/messages/links.ts';
import { announce } from '../notifications/post.io.ts';
import type { Message } from '../slack/blocks.ts';
import { followedBy } from '../slack/blocks.ts';
import { ONLY } from '../store/store.ts';
import type { Config } from '../targets/fleet.ts';
import { NO_CHANNEL } from '../targets/fleet.ts';
import { fileWeek } from './filed-week.io.ts';
import { reportJson } from './formats/json.ts';
import { reportMessage } from './formats/slack.ts';
import { readHistories } from './history.io.ts';
import { buildReport, type WeeklyReport } from './report.ts';
import { countedWeek, dueWeeks, weekBefore } from './schedule.ts';

/** The log and `simulate` carry a report only while it fits in an item beside its message. */
const MOST_LOGGED_BYTES = 300_000;

export async function readReport(reader: Reader, which: 'last' | 'this' | Period): Promise<WeeklyReport> {
  const zone = reader.fleet.config.timezone;
  const thisWeek = weekOf(reader.now(), zone);
  const week = typeof which === 'string' ? { this: thisWeek, last: weekBefore(thisWeek, zone) }[which] : which;
  return buildReport(await readHistories(reader, week), week, zone, reader.now());
}

/** The weeks that there may be a report on, the latest first. */
export async function readReportWeeks({ store, fleet, now }: Reader): Promise<Period[]> {
  const zone = fleet.config.timezone;
  const weeks = [weekOf(now(), zone)];
  for await (const { value } of store.tallies.items()) {
    for (let week = weeks[0] as Period; value && week.from > value.tally.week.from + DAY; weeks.push(week))
      week = weekBefore(week, zone);
    break;
  }
  return weeks;
}

/** The report as Slack gets it, with a link to its page. */
export function linkedReport({ publicUrl }: Config, report: WeeklyReport): Message {
  const page = { href: publicUrl + reportPath(report.week, report.zone), text: 'The whole report' };
  return followedBy(reportMessage(report), linkBlocks(publicUrl ? [page] : []));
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
    await announce(context, `report ${iso(week.from)}`, channel, linkedReport(context.fleet.config, report), {
      event: 'report',
      report: logged,
    });
  }
}

/** Posts each weekly report that is due, however late, and files each week once its counts are complete. */
export async function report(context: Context, job: JobOf<'report'>): Promise<void> {
  const item = await context.store.reports.open(ONLY);
  if (!(await isDue(context, job, item))) return;
  const { weeks, nextAt } = dueWeeks(context.fleet.config, item.value.doneWeek, context.now());
  // On the first run there is nothing to report on.
  if (item.exists) for (const week of weeks) await postReports(context, week);
  const doneWeek = weeks.at(-1)?.from ?? item.value.doneWeek;
  const counted = countedWeek(context.fleet.config.timezone, context.now());
  const filedWeek = counted.week.from;
  if (item.exists && item.value.filedWeek !== filedWeek)
    await fileWeek(context, await readHistories(context, counted.week), counted.week);
  const dueAt = Math.min(nextAt, counted.nextAt);
  if (await item.tryWrite({ value: { doneWeek, filedWeek }, dueAt }))
    await followUp(context, { kind: 'report' }, dueAt);
}

export function readWeekChoice(text: string): 'last' | 'this' | undefined {
  const choice = /^(?:for )?(last|previous|this|current|)[ -]?(?:week)?$/i.exec(text.trim())?.[1]?.toLowerCase();
  if (choice === undefined) return undefined;
  return choice === 'this' || choice === 'current' ? 'this' : 'last';
}
