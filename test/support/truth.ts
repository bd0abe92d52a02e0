import { groupBy } from '../../functions/common/lists.ts';
import { sum } from '../../functions/common/numbers.ts';
import { MINUTE, overlapMs } from '../../functions/common/time.ts';
import { dailyBudget } from '../../functions/probing/budget.ts';
import { quotaDay } from '../../functions/providers/developer-api/calendar.ts';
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

/** A fault loses only the time that it is on, by the share that it refuses. A minute with `fullAt` counts whole. */
function lostMs({ from, until, share = 1, everyMinutes, forMinutes }, week) {
  const [everyMs, forMs] = everyMinutes ? [everyMinutes * MINUTE, forMinutes * MINUTE] : [until - from, until - from];
  let onMs = 0;
  for (let at = from; at < until; at += everyMs)
    onMs += overlapMs({ from: at, until: Math.min(until, at + forMs) }, week);
  return share * onMs;
}

/** Of the targets with at least 250 probes a day: the largest gap, in percentage points, between a report's availability and the scenario's. Faults must not overlap. */
export function worstAvailabilityError({ faults, config }, report) {
  const week = { from: Date.parse(report.from), until: Date.parse(report.until) };
  const errors = report.targets
    .filter(({ project, model }) => dailyBudget(config.targets.find(({ id }) => id === `${project}/${model}`)) >= 250)
    .map((target) => {
      const lost = sum(faults.filter((fault) => hits(fault, target)).map((fault) => lostMs(fault, week)));
      return 100 * Math.abs(target.availability - (1 - lost / (week.until - week.from)));
    });
  return Math.max(0, ...errors);
}
