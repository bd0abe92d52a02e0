import { readFileSync } from 'node:fs';
import { unique } from '../../functions/common/lists.ts';
import { quantile, sum } from '../../functions/common/numbers.ts';
import { MINUTE } from '../../functions/common/time.ts';
import { parseScenario } from '../../infra/sandbox/scenario.ts';
import { score } from '../../infra/sandbox/score.ts';
import { simulate } from '../../infra/sandbox/simulate.ts';
import { worstAvailabilityError, worstOverspend } from '../support/truth.ts';
import { generateWeek, SHAPES, UNEVEN_SHAPES } from '../support/weeks.ts';
import { BASELINES, runBaseline } from './baselines.ts';
import { goal, mean, show, timed } from './show.ts';

const BASELINE_RUNS = 5;
const share = (list, test) => list.filter(test).length / list.length;
const noticeSeconds = (faults) =>
  mean(faults.map(({ noticeMs, fault }) => noticeMs ?? fault.until - fault.from)) / 1000;

const isUneven = ({ everyMinutes, share: refused = 1 }) => Boolean(everyMinutes) || refused < 0.7;
const kindOf = ({ cause, everyMinutes }) => (everyMinutes ? `${cause}, periodic` : cause);
const worst = (list, key) => Math.max(0, ...list.map((one) => one[key] ?? Number.POSITIVE_INFINITY));

function figuresOf(scores) {
  const faults = scores.flatMap((one) => one.faults);
  const recoveries = (some) => some.flatMap(({ recoveryMs }) => recoveryMs ?? []);
  const early = (byMs) => mean(faults.map(({ earlyMs }) => earlyMs.filter((ms) => ms > byMs).length));
  const total = faults.filter(({ fault }) => !fault.everyMinutes && (fault.share ?? 1) === 1);
  return {
    faults,
    notice: noticeSeconds(faults),
    missed: 100 * share(faults, ({ noticeMs }) => noticeMs === null),
    falseAlerts: mean(scores.map((one) => one.falseAlerts)),
    messages: mean(faults.map(({ messages }) => messages)),
    early: early(MINUTE),
    veryEarly: early(15 * MINUTE),
    medianRecovery: (quantile(recoveries(total), 0.5) ?? 0) / 1000,
    meanRecovery: mean(recoveries(faults)) / 1000,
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

function steadyGoals(ours, others) {
  const daily = ours.faults.filter(({ estimateErrorMs }) => estimateErrorMs !== null);
  const threeFailures = others['three-failures'];
  return [
    goal('Time to alert, as a share of three-failures', ours.notice / threeFailures.notice, 0.3),
    goal('Messages a fault', ours.messages, 1.1),
    goal('Recoveries over a minute early, a fault', ours.early, 0.1),
    goal(
      'Median time to recovery from a total fault, as a share of three-failures',
      ours.medianRecovery / threeFailures.medianRecovery,
      0.75,
    ),
    goal('Worst time to recovery after a daily limit, s', worst(daily, 'recoveryMs') / 1000, 30, 0),
    goal('Worst error of a daily limit’s last estimate, s', worst(daily, 'estimateErrorMs') / 1000, 1, 0),
  ];
}

function unevenGoals(ours, others) {
  return [
    goal(
      'Time to alert, as a share of the best baseline',
      ours.notice / Math.min(...Object.values(others).map(({ notice }) => notice)),
      0.3,
    ),
    goal('Recoveries over 15 minutes early, a fault', ours.veryEarly, 0.15),
    goal(
      'Mean time to recovery, as a share of four-in-twenty',
      ours.meanRecovery / others['four-in-twenty'].meanRecovery,
      1,
    ),
  ];
}

/** Prints the product beside the baselines, and gives its time to alert as a share of quick-retries'. */
async function compare(title, scenarios, goalsOf) {
  const runs = [];
  for (const scenario of scenarios) runs.push(await play(scenario));
  const ours = figuresOf(runs);
  const others = {};
  for (const [name, rule] of Object.entries(BASELINES)) {
    const again = (scenario) =>
      Array.from({ length: BASELINE_RUNS }, (_, run) =>
        score(scenario, runBaseline(rule, scenario, scenario.seed * 100 + 2 * run)),
      );
    others[name] = figuresOf(scenarios.flatMap(again));
  }
  const kinds = unique(ours.faults.map(({ fault }) => kindOf(fault))).sort();
  show(`${title}: ${ours.faults.length} faults`, [
    ['', 'To alert, s', ...kinds, 'Missed, %', 'False a week', 'Messages', '15 min early', 'Recovery: median', 'mean'],
    ...Object.entries({ 'quota-canary': ours, ...others }).map(([name, one]) => [
      name,
      one.notice.toFixed(0),
      ...kinds.map((kind) => noticeSeconds(one.faults.filter(({ fault }) => kindOf(fault) === kind)).toFixed(0)),
      one.missed.toFixed(1),
      ...[one.falseAlerts, one.messages, one.veryEarly].map((figure) => figure.toFixed(2)),
      ...[one.medianRecovery, one.meanRecovery].map((seconds) => seconds.toFixed(0)),
    ]),
  ]);
  if (goalsOf)
    show('', [
      ...goalsOf(ours, others),
      goal('Faults missed, %', ours.missed, 2),
      goal('False alerts a week', ours.falseAlerts, 0.1),
      goal('Last cause wrong or never told, %', 100 * share(ours.faults, ({ causeRight }) => !causeRight), 5),
      goal('Most probes past a day’s budget', worst(runs, 'overspend'), 2, 0),
      goal('Worst error of the report’s availability, points', worst(runs, 'reportError'), 1),
      goal('Mean wall time of a week, s', mean(runs.map(({ ms }) => ms)) / 1000, 15, 1),
    ]);
  return ours.notice / others['quick-retries'].notice;
}

export async function alerts({ weeks, seed, files, shape: only }) {
  for (const file of files) {
    const scenario = parseScenario(readFileSync(file, 'utf8'), file);
    if (scenario.faults.length > 0)
      await compare(file, [scenario], scenario.faults.some(isUneven) ? unevenGoals : steadyGoals);
  }
  if (weeks === 0) return;
  const chosen = (shapes) => Object.entries(shapes).filter(([name]) => name.includes(only ?? ''));
  const generated = (shape, options) =>
    Array.from({ length: weeks }, (_, week) => generateWeek(shape, seed + week, options));
  const ratios = [];
  for (const [name, shape] of chosen(SHAPES))
    ratios.push(await compare(`${name}, ${weeks} weeks`, generated(shape), steadyGoals));
  for (const [name, shape] of chosen(UNEVEN_SHAPES))
    await compare(`${name}, ${weeks} weeks`, generated(shape), unevenGoals);
  if (only) return;
  show('The steady shapes', [
    goal('Geometric mean of the shares of quick-retries', Math.exp(sum(ratios.map(Math.log)) / ratios.length), 0.35),
  ]);
  for (const [name, shape] of Object.entries(SHAPES))
    await compare(`${name}, with RPM faults that ignore the clock minute`, generated(shape, { shareOnly: true }));
}
