import { type Mutes, muteOf } from '../core/audience.ts';
import { canConfirm } from '../core/budget.ts';
import { needsPerson } from '../core/causes.ts';
import { groupBy } from '../core/lists.ts';
import { planRamp, stepAt } from '../core/ramp.ts';
import { byCondition, type Condition, STALE_TICK_MS, type Standing } from '../core/standing.ts';
import { MINUTE } from '../core/time.ts';
import { context, type Message, section, sentences } from './blocks.ts';
import { WORDING } from './causes.ts';
import { stepRate } from './ramp.ts';
import { code, counted, duration, mention, number, when } from './text.ts';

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

function backLine({ cause, recoveryAt }: Standing, zone: string, now: number): string {
  if (cause && needsPerson(cause)) return 'needs a person';
  if (recoveryAt !== null && recoveryAt > now + 10 * MINUTE) return `expected back ${when(recoveryAt, zone)}`;
  if (cause === 'rpd' || cause === 'tpd')
    return recoveryAt === null ? 'reset overdue' : `expected back ${when(recoveryAt, zone)}`;
  return recoveryAt === null ? 'no time known' : 'clears after traffic slows';
}

function stateOf(standing: Standing, zone: string, now: number): string {
  const { condition, cause, knownAt, incident, target } = standing;
  const age = `${duration(Math.max(0, now - (knownAt ?? now)))} ago`;
  const name = cause ? WORDING[cause].name : '';
  switch (condition) {
    case 'failing':
      return `*${name}*${incident?.basis === 'inferred' ? ' (inferred)' : ''}, seen ${age} · ${backLine(standing, zone, now)}`;
    case 'unconfirmed':
      return `unconfirmed: ${name} ${age}${canConfirm(target) ? '' : ', and too small a budget to confirm it'}`;
    case 'ramping': {
      const step = stepAt(standing.since ?? now, now) ?? 0;
      return `recovered, passed ${age} · ramp step ${step + 1}: ${stepRate(planRamp(target, cause, incident?.relapses ?? 0), step)}`;
    }
    case 'unknown':
      return target.probe ? 'not probed yet' : 'only its key and name are checked';
    case 'stale':
      return `last passed ${age}; not known since`;
    case 'passing':
      return `passed ${age}`;
  }
}

export function standingLine(standing: Standing, zone: string, now: number): string {
  const { target, condition, probesLeft, budget } = standing;
  const left = target.probe && `· ${number(probesLeft)}/${number(budget)} probes left`;
  const elsewhere = standing.failsElsewhere && '· *this model is failing in other projects*';
  return sentences(
    elsewhere ? ICONS.unconfirmed : ICONS[condition],
    code(target.id),
    stateOf(standing, zone, now),
    elsewhere,
    left,
  );
}

export interface StatusView {
  standings: Standing[];
  mutes: Mutes;
  lastTickAt: number | null;
  zone: string;
  now: number;
  /** Past this many lines, the rest are only counted. */
  mostLines: number;
}

function countsOf(standings: Standing[]): string {
  return [...groupBy(standings, ({ condition }) => condition)]
    .map(([condition, same]) => `${number(same.length)} ${LABELS[condition]}`)
    .join(', ');
}

export function statusMessage({ standings, mutes, lastTickAt, zone, now, mostLines }: StatusView): Message {
  const sorted = standings.toSorted(byCondition);
  const headline = `${counted(sorted.length, 'target')}: ${countsOf(sorted)}.`;
  const stalled =
    lastTickAt === null
      ? 'The monitor has not run yet.'
      : now - lastTickAt > STALE_TICK_MS &&
        `The monitor last ran ${duration(now - lastTickAt)} ago, so none of this is current.`;
  const lines = sorted.slice(0, mostLines).map((standing) => {
    const mute = muteOf(mutes, standing.target, standing.incident, now);
    return sentences(
      standingLine(standing, zone, now),
      mute && `· muted by ${mention(mute.by)} until ${when(mute.until, zone)}`,
    );
  });
  const rest = sorted.slice(mostLines);
  return {
    text: headline,
    blocks: [
      ...section(`*${headline}*`, stalled && `⚠️ ${stalled}`),
      ...section(...lines),
      ...context(rest.length > 0 && `Not shown: ${countsOf(rest)}. Narrow it with \`/quota status NAME\`.`),
    ],
  };
}
