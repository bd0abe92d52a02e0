import { quotaDay } from '../../functions/common/calendar.ts';
import { groupBy } from '../../functions/common/lists.ts';
import { sum } from '../../functions/common/numbers.ts';
import { overlapMs } from '../../functions/common/time.ts';
import { dailyBudget } from '../../functions/probing/budget.ts';
import { hits } from '../../infra/sandbox/fault-injector.ts';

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
