import { counted, sentences } from '../common/words.ts';
import { hasStopped, type Overview } from '../targets/overview.ts';
import type { Badge, Group } from './groups.ts';

export interface Headline {
  group: Group;
  headline: string;
  detail: string;
}

const TROUBLE: [Group, (count: number) => string][] = [
  ['failing', (count) => `${counted(count, 'target is', 'targets are')} failing`],
  ['risk', (count) => `${counted(count, 'quota', 'quotas')} will not last the day`],
  ['unconfirmed', (count) => `${counted(count, 'target')} may be failing`],
  ['recovering', (count) => `${counted(count, 'target is', 'targets are')} recovering`],
  ['unknown', (count) => `The state of ${counted(count, 'target')} is not known`],
];

/** Whether we are fine today. What is not known never counts as fine. */
export function headlineOf(overview: Overview, badges: Badge[]): Headline {
  const { statuses, lastTickAt } = overview;
  if (lastTickAt === null)
    return {
      group: 'unknown',
      headline: 'Nothing is known yet',
      detail: 'The first results come within a minute or two of the monitor’s start.',
    };
  if (hasStopped(overview))
    return {
      group: 'unknown',
      headline: 'The monitor has stopped',
      detail: 'No alert will be sent until it runs again. What follows is the last that it knew.',
    };
  const troubles = TROUBLE.flatMap(([group, words]) => {
    const count = badges.filter((badge) => badge.group === group).length;
    return count > 0 ? { group, headline: words(count) } : [];
  });
  const limited = statuses.filter(({ target }) => target.rpd !== 'unlimited');
  const unforecast = limited.filter(({ usage }) => !usage?.forecast || usage.limit === null).length;
  const isReported = limited.some(({ usage }) => usage?.source === 'applications');
  const caveat =
    unforecast > 0 &&
    `It is not known whether ${counted(unforecast, 'daily quota')} will last. A target’s page says why.`;
  const [worst, ...others] = troubles;
  if (worst) return { ...worst, detail: sentences(...others.map(({ headline }) => `${headline}.`), caveat) };
  if (caveat) return { group: 'passing', headline: 'Every target is passing', detail: caveat };
  const detail = `Every target is passing, and no quota is expected to run out${isReported ? ', as far as applications report' : ''}.`;
  return { group: 'passing', headline: 'All is fine today', detail };
}
