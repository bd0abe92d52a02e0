import { dailyBudget } from '../../functions/core/budget.ts';
import { quotaDay } from '../../functions/core/calendar.ts';
import { groupBy } from '../../functions/core/lists.ts';
import { sum } from '../../functions/core/numbers.ts';
import { overlapMs } from '../../functions/core/time.ts';
import { hits } from '../../infra/sandbox/weather.ts';

/** The most by which any target's charged probes passed its budget on any day. */
export function worstOverspend({ targets }, probes) {
  const charged = probes.filter(({ cause }) => cause !== 'rpd' && cause !== 'tpd');
  const days = groupBy(charged, ({ target, at }) => `${target} ${quotaDay(at).from}`);
  const over = [...days.values()].map(
    (day) => day.length - dailyBudget(targets.find(({ id }) => id === day[0].target)),
  );
  return Math.max(0, ...over);
}

/** The largest gap, in percentage points, between a report's availability and the scenario's. Faults must not overlap. */
export function worstAvailabilityError({ faults }, report) {
  const week = { from: Date.parse(report.from), until: Date.parse(report.until) };
  const errors = report.targets.map((target) => {
    const lostMs = sum(faults.filter((fault) => hits(fault, target)).map((fault) => overlapMs(fault, week)));
    return 100 * Math.abs(target.availability - (1 - lostMs / (week.until - week.from)));
  });
  return Math.max(...errors);
}
