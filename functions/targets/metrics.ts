import { Gauge, Registry } from 'prom-client';
import { sum } from '../common/numbers.ts';
import { SECOND } from '../common/time.ts';
import { inputTokensToday, runsOutAt } from '../usage/usage.ts';
import { hasStopped, isBlind, type Overview, type StatusWithUsage } from './overview.ts';

/** A figure that is not known has no series, so that it is never taken for zero. */
type Figure = number | boolean | null | undefined;
type Metric<Subject> = [name: string, help: string, read: (subject: Subject) => Figure];

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

function seconds(at: number | null | undefined): Figure {
  return at && at / SECOND;
}

const OF_MONITOR: Metric<Overview>[] = [
  ['monitor_running', '1 if the monitor has run in the last five minutes.', (overview) => !hasStopped(overview)],
  ['last_tick_timestamp_seconds', 'When the monitor last ran.', ({ lastTickAt }) => seconds(lastTickAt)],
  ['undelivered_messages', 'Messages that have been stuck for five minutes.', ({ undelivered }) => undelivered],
  ['overdue_probes', 'Probes and reads of usage that are five minutes late.', ({ unsentProbes }) => unsentProbes],
  [
    'open_incidents',
    'Incidents that have not been called recovered.',
    ({ incidents }) => incidents.filter(({ endedAt }) => endedAt === null).length,
  ],
];

const OF_TARGET: Metric<StatusWithUsage>[] = [
  [
    'failing',
    '1 during an incident, otherwise 0.',
    (status) =>
      ['unknown', 'stale'].includes(status.condition) || isBlind(status) ? null : status.condition === 'failing',
  ],
  ['blind', '1 while the monitor’s own key, network or request fails.', isBlind],
  ['warned', '1 while a warning that its daily quota is running out is open.', ({ isWarned }) => isWarned],
  ['muted', '1 while its alerts are muted.', ({ mute }) => mute !== undefined],
  [
    'state_known_timestamp_seconds',
    'The time of the latest evidence for its state.',
    ({ knownAt }) => seconds(knownAt),
  ],
  ['recovery_timestamp_seconds', 'When its fault is expected to clear.', ({ recoveryAt }) => seconds(recoveryAt)],
  ['probes_left', 'Probes left in today’s budget.', ({ probesLeft }) => probesLeft],
  ['requests_today', 'Requests served since the daily reset.', ({ usage }) => usage?.requests],
  ['input_tokens_today', 'Their input tokens.', ({ usage }) => inputTokensToday(usage)],
  ['refusals_today', 'Requests refused since the daily reset.', ({ usage }) => usage && sum(usage.today.refusals)],
  ['usage_timestamp_seconds', 'The time up to which usage is counted.', ({ usage }) => seconds(usage?.asOf)],
  [
    'usage_is_lower_bound',
    '1 if usage is only what applications report, and 0 if it is Google’s.',
    ({ usage }) => usage && usage.source === 'applications',
  ],
  ['daily_request_limit', 'Requests allowed a day.', ({ target: { rpd } }) => (typeof rpd === 'number' ? rpd : null)],
  ['minute_request_limit', 'Requests allowed a minute.', ({ target }) => target.rpm],
  ['minute_token_limit', 'Input tokens allowed a minute.', ({ target }) => target.tpm],
  [
    'forecast_requests_at_reset',
    'Requests expected by the reset, were there no limit.',
    ({ usage }) => usage?.forecast?.atReset,
  ],
  [
    'runs_out_timestamp_seconds',
    'When the daily quota is expected to run out, if before the reset.',
    ({ usage }) => seconds(runsOutAt(usage)),
  ],
];

function labelsOf({ target: { project, model, location } }: StatusWithUsage): Record<string, string> {
  return { project, model, ...(location && { location }) };
}

/** The overview in Prometheus's text format. */
export function metricsText(overview: Overview): Promise<string> {
  const registry = new Registry();
  const gauge = (name: string, help: string, labelNames: string[]): Gauge =>
    new Gauge({ name: `quota_canary_${name}`, help, labelNames, registers: [registry] });
  for (const [name, help, read] of OF_MONITOR) {
    const figure = read(overview) ?? null;
    if (figure !== null) gauge(name, help, []).set(Number(figure));
  }
  const names = ['project', 'model', 'location'];
  const state = gauge('state', 'Always 1. Its labels are the target’s state and any cause.', [
    ...names,
    'state',
    'cause',
  ]);
  for (const status of overview.statuses)
    state.set({ ...labelsOf(status), state: status.condition, ...(status.cause && { cause: status.cause }) }, 1);
  for (const [name, help, read] of OF_TARGET) {
    const series = gauge(name, help, names);
    for (const status of overview.statuses) {
      const figure = read(status) ?? null;
      if (figure !== null) series.set(labelsOf(status), Number(figure));
    }
  }
  return registry.metrics();
}
