import { groupBy } from '../../common/lists.ts';
import { MINUTE } from '../../common/time.ts';
import { needsPerson } from '../../detection/causes.ts';
import { planRamp, stepAt } from '../../incidents/ramp.ts';
import { WORDING } from '../../notifications/messages/causes.ts';
import { causeName } from '../../notifications/messages/diagnosis.ts';
import { stepRate } from '../../notifications/messages/ramp.ts';
import type { Mute } from '../../notifications/outbox.ts';
import { canConfirm } from '../../probing/budget.ts';
import { context, type Message, section, sentences } from '../../slack/blocks.ts';
import { code, counted, duration, mention, number, percent, when } from '../../slack/text.ts';
import { byCondition, type Condition, STALE_TICK_MS, type TargetStatus } from '../../targets/status.ts';

const ICONS: Record<Condition, string> = {
  failing: '🔴',
  unconfirmed: '🟠',
  ramping: '🟡',
  unknown: '⚪',
  stale: '⚪',
  passing: '🟢',
};
const LABELS: Record<Condition, string> = {
  failing: 'failing',
  unconfirmed: 'unconfirmed',
  ramping: 'ramping',
  unknown: 'not probed',
  stale: 'with an old result',
  passing: 'passing',
};

function backLine({ cause, recoveryAt }: TargetStatus, zone: string, now: number): string {
  if (cause && needsPerson(cause)) return 'needs a person';
  if (recoveryAt !== null && recoveryAt > now + 10 * MINUTE) return `expected back ${when(recoveryAt, zone)}`;
  if (cause === 'rpd' || cause === 'tpd')
    return recoveryAt === null ? 'reset overdue' : `expected back ${when(recoveryAt, zone)}`;
  return recoveryAt === null ? 'no time known' : 'clears after traffic slows';
}

function stateOf(status: TargetStatus, zone: string, now: number): string {
  const { condition, cause, knownAt, incident, target } = status;
  const age = `${duration(Math.max(0, now - (knownAt ?? now)))} ago`;
  const name = incident ? causeName(incident.diagnosis) : cause ? WORDING[cause].name : '';
  switch (condition) {
    case 'failing':
      return `*${name}*${incident?.diagnosis.basis === 'inferred' ? ' (inferred)' : ''}${incident?.pattern ? `, on about ${percent(incident.pattern.share)} of requests` : ''}, seen ${age} · ${backLine(status, zone, now)}`;
    case 'unconfirmed':
      return `unconfirmed: ${name} ${age}${canConfirm(target) ? '' : ', and too small a budget to confirm it'}`;
    case 'ramping': {
      const step = stepAt(status.since ?? now, now) ?? 0;
      return `recovered, passed ${age} · ramp step ${step + 1}: ${stepRate(planRamp(target, incident?.diagnosis ?? null, incident?.relapses ?? 0), step)}`;
    }
    case 'unknown':
      return target.probe ? 'not probed yet' : 'only its key and name are checked';
    case 'stale':
      return `last passed ${age}; not known since`;
    case 'passing':
      return `passed ${age}`;
  }
}

export function statusLine(status: TargetStatus, zone: string, now: number): string {
  const { target, condition, probesLeft, budget } = status;
  const left = target.probe && `· ${number(probesLeft)}/${number(budget)} probes left`;
  const elsewhere = status.failsElsewhere && '· *this model is failing in other projects*';
  return sentences(
    elsewhere ? ICONS.unconfirmed : ICONS[condition],
    code(target.id),
    stateOf(status, zone, now),
    elsewhere,
    left,
  );
}

export interface StatusView {
  statuses: (TargetStatus & { mute: Mute | undefined })[];
  lastTickAt: number | null;
  unsentProbes: number;
  undelivered: number;
  zone: string;
  now: number;
  /** Past this many lines, the rest are only counted. */
  mostLines: number;
}

function countsOf(statuses: TargetStatus[]): string {
  return [...groupBy(statuses, ({ condition }) => condition)]
    .map(([condition, same]) => `${number(same.length)} ${LABELS[condition]}`)
    .join(', ');
}

export function statusMessage({
  statuses,
  lastTickAt,
  unsentProbes,
  undelivered,
  zone,
  now,
  mostLines,
}: StatusView): Message {
  const sorted = statuses.toSorted(byCondition);
  const headline = `${counted(sorted.length, 'target')}: ${countsOf(sorted)}.`;
  const stalled =
    lastTickAt === null
      ? 'The monitor has not run yet.'
      : now - lastTickAt > STALE_TICK_MS &&
        `The monitor last ran ${duration(now - lastTickAt)} ago, so none of this is current.`;
  const lines = sorted.slice(0, mostLines).map((status) => {
    const { mute } = status;
    return sentences(
      statusLine(status, zone, now),
      mute && `· muted by ${mention(mute.by)} until ${when(mute.until, zone)}`,
    );
  });
  const rest = sorted.slice(mostLines);
  return {
    text: headline,
    blocks: [
      ...section(
        `*${headline}*`,
        stalled && `⚠️ ${stalled}`,
        unsentProbes > 0 &&
          `⚠️ The probes of ${counted(unsentProbes, 'target')} are overdue. The monitor’s log says why.`,
        undelivered > 0 &&
          `⚠️ ${counted(undelivered, 'message')} could not be delivered. \`quota-canary doctor\` checks each channel.`,
      ),
      ...section(...lines),
      ...context(rest.length > 0 && `Not shown: ${countsOf(rest)}. Narrow it with \`/quota status NAME\`.`),
    ],
  };
}
