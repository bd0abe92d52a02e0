import { quantile } from '../../functions/common/numbers.ts';
import { iso } from '../../functions/common/time.ts';
import { WORDING } from '../../functions/notifications/messages/causes.ts';
import type { ReportJson } from '../../functions/report/formats/json.ts';
import { counted, duration, listed, localTime } from '../../functions/slack/text.ts';
import { readText } from '../local/files.ts';
import { print } from '../local/terminal.ts';
import { parseScenario, type Scenario } from '../sandbox/scenario.ts';
import { type FaultScore, score } from '../sandbox/score.ts';
import { type Moment, simulate } from '../sandbox/simulate.ts';
import { columns } from './table.ts';

const MOST_BYTES = 4 * 1024 * 1024;

function toJson(moment: Moment): string {
  return JSON.stringify({
    ...moment,
    at: iso(moment.at),
    ...('recoveryAt' in moment && { recoveryAt: iso(moment.recoveryAt) }),
  });
}

function wordsFor(moment: Exclude<Moment, { type: 'probe' }>, zone: string): string {
  if (moment.type === 'report') return (moment.report as ReportJson).verdict;
  const targets = listed(moment.targets, 2);
  if (moment.type === 'resolved') return targets;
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
    `${fault.project ?? '*'}/${fault.model ?? '*'}`,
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
  const probes = moments.filter(({ type }) => type === 'probe').length;
  return [
    ...(rows.length > 0
      ? [columns([['Began', 'Hit', 'Fault', 'Lasted', 'Alert after', 'Recovery told after'], ...rows]), '']
      : []),
    `${counted(faults.length, 'fault')}: ${noticed.length} alerted${median === undefined ? '' : `, in a median of ${duration(median)}`}, and ${faults.length - noticed.length} missed.`,
    `${counted(falseAlerts, 'false alert')}. ${counted(probes, 'probe')} of ${counted(scenario.config.targets.length, 'target')} in ${counted(scenario.hours, 'hour')}.`,
  ];
}

export async function simulateFile(file: string, { json }: { json?: boolean }): Promise<void> {
  const scenario = parseScenario(readText(file, MOST_BYTES), file);
  const moments = await simulate(scenario);
  if (json) {
    for (const moment of moments) if (moment.type !== 'unconfirmed') print(toJson(moment));
  } else print([...timeline(moments, scenario.config.timezone), '', ...summary(scenario, moments)].join('\n').trim());
}
