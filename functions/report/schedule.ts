import { inZone, weekOf } from '../common/calendar.ts';
import { DAY, type Period } from '../common/time.ts';
import type { Config } from '../targets/fleet.ts';

export function weekBefore(week: Period, zone: string): Period {
  return weekOf(week.from - 1, zone);
}

/** When the report on `week` is posted: on the configured day and hour of the week after. */
function reportTime(week: Period, { timezone, report }: Config): number {
  return inZone(week.until, timezone)
    .plus({ days: report.weekday - 1 })
    .set({ hour: report.hour })
    .toMillis();
}

/** After a longer outage, older reports would be noise. */
const MOST_LATE_REPORTS = 3;

/** The weeks whose reports are due, oldest first, and when the next one will be. */
export function dueWeeks(config: Config, doneWeek: number | null, now: number): { weeks: Period[]; nextAt: number } {
  const zone = config.timezone;
  const thisWeek = weekOf(now, zone);
  const lastWeek = weekBefore(thisWeek, zone);
  const upcoming = reportTime(lastWeek, config) > now ? lastWeek : thisWeek;
  const weeks: Period[] = [];
  // A changed time zone moves a week's start by hours, which must not make it a new week.
  const isDone = ({ from, until }: Period): boolean => doneWeek !== null && from - doneWeek < (until - from) / 2;
  for (
    let week = weekBefore(upcoming, zone);
    !isDone(week) && weeks.length < MOST_LATE_REPORTS;
    week = weekBefore(week, zone)
  ) {
    weeks.unshift(week);
  }
  return { weeks, nextAt: reportTime(upcoming, config) };
}

/** The latest week whose counts are complete, and when the next will be. Its last quota day may end half a day after it. */
export function countedWeek(zone: string, now: number): { week: Period; nextAt: number } {
  const following = weekOf(now - DAY, zone);
  return { week: weekBefore(following, zone), nextAt: following.until + DAY };
}
