import { localTime } from '../../functions/common/calendar.ts';
import { quantile } from '../../functions/common/numbers.ts';
import { HOUR, iso, overlapMs } from '../../functions/common/time.ts';
import { counted, duration, listed } from '../../functions/common/words.ts';
import { WORDING } from '../../functions/notifications/messages/causes.ts';
import type { ReportJson } from '../../functions/report/formats/json.ts';
import { readText } from '../local/files.ts';
import { print } from '../local/terminal.ts';
import type { Fault } from '../sandbox/fault-injector.ts';
import { hits } from '../sandbox/fault-injector.ts';
import { parseScenario, type Scenario } from '../sandbox/scenario.ts';
import { type FaultScore, score } from '../sandbox/score.ts';
import { type Moment, simulate } from '../sandbox/simulate.ts';
import { World } from '../sandbox/world.ts';
import { columns } from './table.ts';

const MOST_BYTES = 4 * 1024 * 1024;

function toJson(moment: Moment): string {
  return JSON.stringify({
    ...moment,
    at: iso(moment.at),
    ...('recoveryAt' in moment && { recoveryAt: iso(moment.recoveryAt) }),
    ...('runsOutAt' in moment && { runsOutAt: iso(moment.runsOutAt) }),
  });
}

function wordsFor(moment: Exclude<Moment, { type: 'probe' }>, zone: string): string {
  if (moment.type === 'report') return (moment.report as ReportJson).verdict;
  const targets = listed(moment.targets, 2);
  if (moment.type === 'resolved') return targets;
  if (moment.type === 'warning')
    return `${targets}: ${moment.runsOutAt ? `daily quota expected to run out ${localTime(moment.runsOutAt, zone)}` : 'warnAt reached'}`;
  const isDated =
    'recoveryAt' in moment && moment.recoveryAt !== null && !/pm$|short_term|spend_window/.test(moment.cause);
  return `${targets}: ${WORDING[moment.cause].name}${isDated ? `, expected back ${localTime(moment.recoveryAt ?? 0, zone)}` : ''}`;
}

function timeline(moments: Moment[], zone: string): string[] {
  const lastWords = new Map<string, string>();
  return moments.flatMap((moment) => {
    if (moment.type === 'probe') return [];
    const words = wordsFor(moment, zone);
    const subject = 'targets' in moment ? moment.targets.join() : '';
    // An edit that changes none of these words would only repeat the line.
    if (moment.type === 'update' && lastWords.get(subject) === words) return [];
    lastWords.set(subject, words);
    return `${localTime(moment.at, zone)}  ${moment.type.padEnd(11)}  ${words}`;
  });
}

function faultRow({ fault, noticeMs, recoveryMs, causeRight }: FaultScore, zone: string): string[] {
  return [
    localTime(fault.from, zone),
    `${fault.project ?? '*'}/${fault.model ?? '*'}${fault.location ? `@${fault.location}` : ''}`,
    `${WORDING[fault.cause].name}${fault.bare ? ' (bare)' : ''}`,
    duration(fault.until - fault.from),
    noticeMs === null ? 'missed' : `${duration(noticeMs)}${causeRight ? '' : ', cause not found'}`,
    recoveryMs === null ? '' : duration(recoveryMs),
  ];
}

function summary(scenario: Scenario, moments: Moment[]): string[] {
  const { faults, falseAlerts } = score(scenario, moments);
  const rows = faults.map((fault) => faultRow(fault, scenario.config.timezone));
  const noticed = faults.flatMap(({ noticeMs }) => noticeMs ?? []);
  const median = quantile(noticed, 0.5);
  const warnings = moments.filter(({ type }) => type === 'warning').length;
  const probes = moments.filter(({ type }) => type === 'probe').length;
  return [
    ...(rows.length > 0
      ? [columns([['Began', 'Hit', 'Fault', 'Lasted', 'Alert after', 'Recovery told after'], ...rows]), '']
      : []),
    `${counted(faults.length, 'fault')}: ${noticed.length} alerted${median === undefined ? '' : `, in a median of ${duration(median)}`}, and ${faults.length - noticed.length} missed.`,
    `${counted(falseAlerts, 'false alert')}${warnings > 0 ? `, and ${counted(warnings, 'warning')} of a daily quota` : ''}. ${counted(probes, 'probe')} of ${counted(scenario.config.targets.length, 'target')} in ${counted(scenario.hours, 'hour')}.`,
  ];
}

export async function simulateFile(file: string, { json }: { json?: boolean }): Promise<void> {
  const scenario = parseScenario(readText(file, MOST_BYTES), file);
  const world = new World(scenario);
  const moments = await simulate(scenario, world);
  if (json) {
    for (const moment of moments) if (moment.type !== 'unconfirmed') print(toJson(moment));
    return;
  }
  const { start, hours, faults, config } = scenario;
  // A spell that a scheduled fault explains is that fault.
  const isOwn = (spell: Fault): boolean =>
    !faults.some(
      (fault) =>
        fault.cause === spell.cause &&
        hits(fault, { project: spell.project ?? '', model: spell.model ?? '' }) &&
        overlapMs(fault, spell) > 0,
    );
  const all = [...faults, ...world.traffic.spells(start, start + hours * HOUR).filter(isOwn)].toSorted(
    (a, b) => a.from - b.from,
  );
  print(
    [...timeline(moments, config.timezone), '', ...summary({ ...scenario, faults: all }, moments)].join('\n').trim(),
  );
}
