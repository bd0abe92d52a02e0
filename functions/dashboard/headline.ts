import { HOUR } from '../common/time.ts';
import { counted, sentences } from '../common/words.ts';
import type { Incident } from '../incidents/incident.ts';
import { hasStopped, isAtRisk, isBlind, type Overview, type StatusWithUsage } from '../targets/overview.ts';
import type { Group, Row } from './groups.ts';

export interface Headline {
  group: Group;
  headline: string;
  detail: string;
}

const NOT_STARTED: Headline = {
  group: 'unknown',
  headline: 'Nothing is known yet',
  detail: 'The first results come within a minute or two of the monitor’s start.',
};
const STOPPED: Headline = {
  group: 'unknown',
  headline: 'The monitor has stopped',
  detail: 'No alert will be sent until it runs again. What follows is the last that it knew.',
};
/** Applications that have been silent for longer may only have stopped reporting. */
const LONGEST_SILENCE_MS = HOUR;

/** Its config turns probes off, so not knowing its state is no news. */
function isUnprobed({ target, condition, usage }: StatusWithUsage): boolean {
  return !target.probe && (condition === 'unknown' || condition === 'stale') && usage?.recent !== null;
}

function troublesOf(rows: Row[], incidents: Incident[]): Omit<Headline, 'detail'>[] {
  const count = (test: (row: Row) => boolean): number => rows.filter(test).length;
  const inGroup = (group: Group): number => count((row) => row.group === group);
  const held = incidents.filter(({ clearedAt, endedAt }) => clearedAt !== null && endedAt === null).length;
  const unknown = count(({ group, status }) => group === 'unknown' && !isBlind(status) && !isUnprobed(status));
  const troubles: [Group, number, (count: number) => string][] = [
    ['failing', inGroup('failing'), (n) => `${counted(n, 'target is', 'targets are')} failing`],
    [
      'risk',
      count(({ group, status }) => group === 'risk' || isAtRisk(status)),
      (n) => `${counted(n, 'daily quota is', 'daily quotas are')} at risk`,
    ],
    ['risk', count(({ status }) => isBlind(status)), (n) => `The monitor cannot see ${counted(n, 'target')}`],
    ['unconfirmed', inGroup('unconfirmed'), (n) => `${counted(n, 'target')} may be failing`],
    ['recovering', inGroup('recovering'), (n) => `${counted(n, 'target is', 'targets are')} recovering`],
    ['recovering', held, (n) => `${counted(n, 'fault has', 'faults have')} cleared, but may come back`],
    ['unknown', unknown, (n) => `There is no current news of ${counted(n, 'target')}`],
  ];
  return troubles.flatMap(([group, n, words]) => (n > 0 ? { group, headline: words(n) } : []));
}

/** Whether these targets, with these incidents, are fine today. What is not known never counts as fine. */
export function headlineOf(overview: Overview, rows: Row[], incidents: Incident[]): Headline {
  if (overview.lastTickAt === null) return NOT_STARTED;
  if (hasStopped(overview)) return STOPPED;
  if (rows.length === 0) return { group: 'unknown', headline: 'No target has that name', detail: '' };
  const limited = rows.flatMap(({ status }) => (status.target.rpd === 'unlimited' ? [] : [status.usage]));
  const unforecast = limited.filter(
    (usage) => !usage?.recent || !usage.limit || overview.now - usage.asOf > LONGEST_SILENCE_MS,
  ).length;
  const unprobed = rows.filter(({ status }) => isUnprobed(status)).length;
  const caveats = sentences(
    unforecast > 0 && `It is not known whether ${counted(unforecast, 'daily quota')} will last.`,
    unprobed > 0 && `${counted(unprobed, 'target is', 'targets are')} not probed.`,
  );
  const [worst, ...others] = troublesOf(rows, incidents);
  if (worst) return { ...worst, detail: sentences(...others.map(({ headline }) => `${headline}.`), caveats) };
  if (unprobed === rows.length) return { group: 'unknown', headline: 'No fault has been seen', detail: caveats };
  if (caveats)
    return { group: 'passing', headline: `Every ${unprobed > 0 ? 'probed ' : ''}target is passing`, detail: caveats };
  const bound = limited.some((usage) => usage?.source === 'applications') ? ', as far as applications report' : '';
  return {
    group: 'passing',
    headline: 'All is fine today',
    detail: `Every target is passing, and no quota is expected to run out${bound}.`,
  };
}
