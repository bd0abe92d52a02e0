import { readFileSync } from 'node:fs';
import { unique } from '../../functions/common/lists.ts';
import { quantile, sum } from '../../functions/common/numbers.ts';
import { parseScenario } from '../../infra/sandbox/scenario.ts';
import { score } from '../../infra/sandbox/score.ts';
import { simulate } from '../../infra/sandbox/simulate.ts';
import { worstAvailabilityError, worstOverspend } from '../support/truth.ts';
import { generateWeek, SHAPES } from '../support/weeks.ts';
import { BASELINES, runBaseline } from './baselines.ts';
import { goal, mean, show, timed } from './show.ts';

const BASELINE_RUNS = 5;
const share = (list, test) => list.filter(test).length / list.length;
const noticeSeconds = (faults) =>
  mean(faults.map(({ noticeMs, fault }) => noticeMs ?? fault.until - fault.from)) / 1000;

function figuresOf(scores) {
  const faults = scores.flatMap((one) => one.faults);
  return {
    faults,
    notice: noticeSeconds(faults),
    missed: 100 * share(faults, ({ noticeMs }) => noticeMs === null),
    falseAlerts: mean(scores.map((one) => one.falseAlerts)),
    messages: mean(faults.map(({ messages }) => messages)),
    early: share(faults, ({ early }) => early),
    recovery:
      (quantile(
        faults.flatMap(({ recoveryMs }) => recoveryMs ?? []),
        0.5,
      ) ?? 0) / 1000,
  };
}

async function play(scenario) {
  const { ms, result: moments } = await timed(() => simulate(scenario));
  const probes = moments
    .filter(({ type }) => type === 'probe')
    .map(({ targets, ...probe }) => ({ ...probe, target: targets[0] }));
  const reports = moments
    .filter(({ type }) => type === 'report')
    .map(({ report }) => worstAvailabilityError(scenario, report));
  return {
    ...score(scenario, moments),
    ms,
    overspend: worstOverspend(scenario.config, probes),
    reportError: Math.max(0, ...reports),
  };
}

/** Prints the product beside the baselines, and gives its time to alert as a share of quick-retries'. */
async function compare(title, scenarios, hasTargets = true) {
  const runs = [];
  for (const scenario of scenarios) runs.push(await play(scenario));
  const ours = figuresOf(runs);
  const all = { 'quota-canary': ours };
  for (const [name, rule] of Object.entries(BASELINES)) {
    const again = (scenario) =>
      Array.from({ length: BASELINE_RUNS }, (_, run) =>
        score(scenario, runBaseline(rule, scenario, scenario.seed * 100 + 2 * run)),
      );
    all[name] = figuresOf(scenarios.flatMap(again));
  }
  const causes = unique(ours.faults.map(({ fault }) => fault.cause)).sort();
  show(`${title}: ${ours.faults.length} faults`, [
    ['', 'To alert, s', ...causes, 'Missed, %', 'False a week', 'Messages a fault', 'To recovery, s'],
    ...Object.entries(all).map(([name, one]) => [
      name,
      one.notice.toFixed(0),
      ...causes.map((cause) => noticeSeconds(one.faults.filter(({ fault }) => fault.cause === cause)).toFixed(0)),
      one.missed.toFixed(1),
      one.falseAlerts.toFixed(2),
      one.messages.toFixed(2),
      one.recovery.toFixed(0),
    ]),
  ]);
  const daily = ours.faults.filter(({ estimateErrorMs }) => estimateErrorMs !== null);
  const worst = (list, key) => Math.max(0, ...list.map((one) => one[key] ?? Number.POSITIVE_INFINITY));
  const goals = [
    goal('Time to alert, as a share of three-failures', ours.notice / all['three-failures'].notice, 0.3),
    goal('Time to alert, as a share of quick-retries', ours.notice / all['quick-retries'].notice, 0.6),
    goal('Faults missed, %', ours.missed, 2),
    goal('False alerts a week', ours.falseAlerts, 0.1),
    goal('Messages a fault', ours.messages, 1.1),
    goal('Early recoveries a fault', ours.early, 0.1),
    goal('Median time to recovery, as a share of three-failures', ours.recovery / all['three-failures'].recovery, 0.75),
    goal('Worst time to recovery after a daily limit, s', worst(daily, 'recoveryMs') / 1000, 30, 0),
    goal('Last cause wrong or never told, %', 100 * share(ours.faults, ({ causeRight }) => !causeRight), 5),
    goal('Worst error of a daily limit’s last estimate, s', worst(daily, 'estimateErrorMs') / 1000, 1, 0),
    goal('Most probes past a day’s budget', worst(runs, 'overspend'), 2, 0),
    goal('Worst error of the report’s availability, points', worst(runs, 'reportError'), 1),
    goal('Mean wall time of a week, s', mean(runs.map(({ ms }) => ms)) / 1000, 15, 1),
  ];
  show('', hasTargets ? goals : goals.slice(0, 2).map((row) => row.slice(0, 2)));
  return ours.notice / all['quick-retries'].notice;
}

export async function alerts({ weeks, seed, files }) {
  for (const file of files) await compare(file, [parseScenario(readFileSync(file, 'utf8'), file)]);
  if (weeks === 0) return;
  const generated = (shape, options) =>
    Array.from({ length: weeks }, (_, week) => generateWeek(shape, seed + week, options));
  const ratios = [];
  for (const [name, shape] of Object.entries(SHAPES))
    ratios.push(await compare(`${name}, ${weeks} weeks`, generated(shape)));
  show('All shapes', [
    goal('Geometric mean of the shares of quick-retries', Math.exp(sum(ratios.map(Math.log)) / ratios.length), 0.4),
  ]);
  for (const [name, shape] of Object.entries(SHAPES)) {
    await compare(
      `${name}, with RPM faults that ignore the clock minute`,
      generated(shape, { shareOnly: true }),
      false,
    );
  }
}
