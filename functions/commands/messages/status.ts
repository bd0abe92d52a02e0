import { groupBy } from '../../common/lists.ts';
import { MINUTE } from '../../common/time.ts';
import { counted, duration, number, percent, sentences } from '../../common/words.ts';
import { callsForPerson } from '../../detection/diagnosis.ts';
import { planRamp, stepAt } from '../../incidents/ramp.ts';
import { WORDING } from '../../notifications/messages/causes.ts';
import { causeName } from '../../notifications/messages/diagnosis.ts';
import { stepRate } from '../../notifications/messages/ramp.ts';
import { briefForecast, usageBar } from '../../notifications/messages/usage.ts';
import { canConfirm } from '../../probing/budget.ts';
import { context, type Message, section } from '../../slack/blocks.ts';
import { code, mention, when } from '../../slack/text.ts';
import type { Overview } from '../../targets/overview.ts';
import { hasStopped, isAtRisk, isBlind } from '../../targets/overview.ts';
import type { Condition, TargetStatus } from '../../targets/status.ts';
import type { Usage } from '../../usage/usage.ts';

type Shown = Condition | 'blind';

const ICONS: Record<Shown, string> = {
  failing: '🔴',
  blind: '⚪',
  unconfirmed: '🟠',
  ramping: '🟡',
  unknown: '⚪',
  stale: '⚪',
  passing: '🟢',
};
const LABELS: Record<Shown, string> = {
  failing: 'failing',
  blind: 'that the monitor cannot see',
  unconfirmed: 'unconfirmed',
  ramping: 'ramping',
  unknown: 'not probed',
  stale: 'with an old result',
  passing: 'passing',
};

function shownAs(status: TargetStatus): Shown {
  return isBlind(status) ? 'blind' : status.condition;
}

function backLine({ cause, recoveryAt, incident }: TargetStatus, zone: string, now: number): string {
  if (incident && callsForPerson(incident.diagnosis)) return 'needs a person';
  if (recoveryAt !== null && recoveryAt > now + 10 * MINUTE) return `expected back ${when(recoveryAt, zone)}`;
  if (cause === 'rpd' || cause === 'tpd')
    return recoveryAt === null ? 'reset overdue' : `expected back ${when(recoveryAt, zone)}`;
  return recoveryAt === null ? 'no time known' : 'clears after traffic slows';
}

export function stateOf(status: TargetStatus, zone: string, now: number): string {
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

export function statusLine(status: TargetStatus & { usage?: Usage | null }, zone: string, now: number): string {
  const { target, usage } = status;
  const quota = usage
    ? [usageBar(usage), shownAs(status) !== 'failing' && briefForecast(usage, zone, now)].filter(Boolean)
    : [];
  const icon = isAtRisk(status) ? ICONS.ramping : ICONS[shownAs(status)];
  const elsewhere = status.failsElsewhere && '· *this model is failing in other projects*';
  return sentences(
    elsewhere ? ICONS.unconfirmed : icon,
    code(target.id),
    [...quota, stateOf(status, zone, now)].join(' · '),
    elsewhere,
  );
}

function countsOf(statuses: TargetStatus[]): string {
  return [...groupBy(statuses, shownAs)]
    .map(([condition, same]) => `${number(same.length)} ${LABELS[condition]}`)
    .join(', ');
}

function footnotes(statuses: Overview['statuses'], zone: string): (string | false)[] {
  const [only] = statuses.length === 1 ? statuses : [];
  const times = statuses.flatMap(({ usage }) => (usage?.source === 'google' && usage.recent ? usage.asOf : []));
  const unknown = statuses.filter(({ usage }) => !usage).length;
  const spent = statuses.filter(({ target, probesLeft }) => probesLeft === 0 && canConfirm(target)).length;
  return [
    times.length > 0 && `Usage is from Google’s figures up to ${when(Math.min(...times), zone, '{time}')}.`,
    statuses.some(({ usage }) => usage?.source === 'applications') && '“At least” is what applications have reported.',
    unknown > 0 &&
      `Today’s usage is unknown${only ? '' : ` for ${counted(unknown, 'target')}`}; \`/quota usage\` says why.`,
    only
      ? only.target.probe && `${number(only.probesLeft)}/${number(only.budget)} probes left today.`
      : spent > 0 && `Today’s probes are spent for ${counted(spent, 'target')}.`,
  ];
}

/** What is wrong with the monitor itself. */
export function monitorFaults(overview: Overview): string[] {
  const { lastTickAt, unsentProbes, undelivered, now } = overview;
  return [
    hasStopped(overview) &&
      (lastTickAt === null
        ? 'The monitor has not run yet.'
        : `The monitor last ran ${duration(now - lastTickAt)} ago, so none of this is current.`),
    unsentProbes > 0 && `The probes of ${counted(unsentProbes, 'target')} are overdue. The monitor’s log says why.`,
    undelivered > 0 &&
      `${counted(undelivered, 'message')} could not be delivered. \`quota-canary doctor\` checks each destination.`,
  ].filter((line) => line !== false);
}

/** Past `mostLines` targets, the rest are only counted. */
export function statusMessage(overview: Overview, mostLines: number): Message {
  const { statuses: sorted, zone, now } = overview;
  const atRisk = sorted.filter(isAtRisk).length;
  const headline = sentences(
    `${counted(sorted.length, 'target')}: ${countsOf(sorted)}.`,
    atRisk > 0 && `${counted(atRisk, 'daily quota is', 'daily quotas are')} at risk.`,
  );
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
      ...section(`*${headline}*`, ...monitorFaults(overview).map((line) => `⚠️ ${line}`)),
      ...section(...lines),
      ...context(
        rest.length > 0 && `Not shown: ${countsOf(rest)}. Narrow it with \`/quota status NAME\`.`,
        ...footnotes(sorted, zone),
      ),
    ],
  };
}
