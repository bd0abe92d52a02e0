import { readFileSync } from 'node:fs';
import { quantile } from '../../functions/common/numbers.ts';
import { MINUTE } from '../../functions/common/time.ts';
import { parseScenario } from '../../infra/sandbox/scenario.ts';
import { score } from '../../infra/sandbox/score.ts';
import { simulate } from '../../infra/sandbox/simulate.ts';
import { World } from '../../infra/sandbox/world.ts';
import { HIDDEN_LIMITS, QUIRKS, secondsToAlert } from '../support/hidden-limits.ts';
import { daysOf, generateTrafficWeek, judgeDay } from '../support/traffic-weeks.ts';
import { goal, mean, show, timed } from './show.ts';

/** Google's 150 s, for a rule that is evaluated each minute. */
const DELAY_MINUTES = 3;

/** Prometheus's least-squares line through the last hour, counted only if it crosses the limit before the reset. */
const predictLinear = (aheadMinutes) => (totals, minute, limit) => {
  const samples = totals.slice(Math.max(0, minute - 59), minute + 1);
  const [middle, average] = [(samples.length - 1) / 2, mean(samples)];
  const slope =
    mean(samples.map((used, at) => (at - middle) * (used - average))) /
    mean(samples.map((_, at) => (at - middle) ** 2));
  return average + slope * (middle + Math.min(aheadMinutes, totals.length - minute)) >= limit;
};

export const RULES = {
  'a threshold at 80%': (totals, minute, limit) => totals[minute] >= 0.8 * limit,
  'predict_linear, 4 h ahead': predictLinear(240),
  'predict_linear, 1 h ahead': predictLinear(60),
};

export function warnedBy(rule, { from, totals, limit }) {
  const minute = totals.findIndex((_, at) => rule(totals, at, limit));
  return minute < 0 ? undefined : from + (minute + 1 + DELAY_MINUTES) * MINUTE;
}

async function play(scenario) {
  const world = new World(scenario);
  const { ms, result: moments } = await timed(() => simulate(scenario, world));
  const faults = world.traffic.spells(scenario.start, world.clock.now());
  const days = [...world.traffic.meters.values()].flatMap((meter) => daysOf(scenario, meter));
  const warningOf = ({ target, from, until }) =>
    moments.find(({ type, targets, at }) => type === 'warning' && targets.includes(target) && at >= from && at < until);
  const verdicts = Object.fromEntries([
    ['quota-canary', days.map((day) => judgeDay(day, warningOf(day)?.at))],
    ...Object.entries(RULES).map(([name, rule]) => [name, days.map((day) => judgeDay(day, warnedBy(rule, day)))]),
  ]);
  return { ms, verdicts, falseAlerts: score({ ...scenario, faults }, moments).falseAlerts };
}

async function compare(title, scenarios) {
  const runs = [];
  for (const scenario of scenarios) runs.push(await play(scenario));
  const rows = Object.keys(runs[0].verdicts).map((name) => {
    const days = runs.flatMap(({ verdicts }) => verdicts[name]);
    const [ranOut, late, needless] = ['ranOut', 'late', 'needless'].map((key) => days.filter((day) => day[key]).length);
    const lead =
      quantile(
        days.flatMap(({ leadMs }) => leadMs ?? []),
        0.5,
      ) ?? 0;
    return {
      name,
      days: days.length,
      ranOut,
      wrong: late + needless,
      cells: [late, needless, late + needless, Math.round(lead / MINUTE)],
    };
  });
  const [ours, ...others] = rows;
  show(`${title}: ${ours.days} target-days, ${ours.ranOut} of which ran out`, [
    ['', 'Warned late', 'Warned needlessly', 'Wrong', 'Median warning, min'],
    ...rows.map(({ name, cells }) => [name, ...cells]),
  ]);
  show('', [
    goal(
      'Wrong days, as a share of the best baseline’s',
      ours.wrong / Math.max(1, Math.min(...others.map(({ wrong }) => wrong))),
      0.5,
    ),
    goal('False alerts a week', mean(runs.map(({ falseAlerts }) => falseAlerts)), 0.1),
    ['Mean wall time of a week, s', (mean(runs.map(({ ms }) => ms)) / 1000).toFixed(1), '', ''],
  ]);
}

async function hiddenLimits() {
  const STARTS = 16;
  const rows = [];
  for (const name of Object.keys(HIDDEN_LIMITS)) {
    const seconds = [];
    for (const quirks of QUIRKS)
      for (let start = 0; start < STARTS; start++) seconds.push(await secondsToAlert(name, quirks, 17 * start));
    rows.push([...goal(`${name}: slowest alert, s`, Math.max(...seconds), 480, 0), `mean ${mean(seconds).toFixed(0)}`]);
  }
  show(`Limits that no probe can see, from ${STARTS} starts under each of ${QUIRKS.length} behaviours of Google`, rows);
}

export async function warnings({ weeks, seed, files }) {
  for (const file of files) {
    const scenario = parseScenario(readFileSync(file, 'utf8'), file);
    if (scenario.traffic.length > 0) await compare(file, [scenario]);
  }
  if (weeks === 0) return;
  // Wrong days are rare, so it takes more weeks to count them.
  await compare(
    `Traffic, ${4 * weeks} weeks`,
    Array.from({ length: 4 * weeks }, (_, week) => generateTrafficWeek(seed + week)),
  );
  await hiddenLimits();
}
