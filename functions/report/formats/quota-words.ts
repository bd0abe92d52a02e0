import { inZone } from '../../common/calendar.ts';
import { counted, listed, number, percent, sentences } from '../../common/words.ts';
import type { TargetFigures } from '../figures.ts';
import type { QuotaHealth } from '../quota-health.ts';
import type { WeeklyReport } from '../report.ts';

// The report's words about usage, as plain text.

export type Measured = TargetFigures & { quota: QuotaHealth };

export const WEEKDAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];
const NEAR_LIMIT = 0.8;

/** The targets whose usage was measured, the fullest first. */
export function measuredIn({ targets }: WeeklyReport): Measured[] {
  return targets
    .filter((figures): figures is Measured => figures.quota !== null)
    .toSorted(
      (a, b) => (b.quota.peakShare ?? -1) - (a.quota.peakShare ?? -1) || b.quota.peakRequests - a.quota.peakRequests,
    );
}

function atLeast({ source }: QuotaHealth): string {
  return source === 'google' ? '' : 'at least ';
}

/** The report's first sentence, where usage was measured against a limit. */
export function quotaVerdict(report: WeeklyReport): string | undefined {
  const limited = measuredIn(report).filter(({ quota }) => quota.peakShare !== null);
  const [fullest] = limited;
  if (!fullest) return undefined;
  const spent = report.targets.filter(({ quota, ranOutAt }) => ranOutAt.length > 0 || (quota?.peakShare ?? 0) >= 1);
  const near = limited.filter((figures) => !spent.includes(figures) && (figures.quota.peakShare ?? 0) >= NEAR_LIMIT);
  const of = `of ${counted(limited.length, 'measured target')}`;
  if (spent.length > 0)
    return `The daily quota ran out on ${number(spent.length)} of ${counted(report.targets.length, 'target')}${near.length > 0 ? `, and ${number(near.length)} more passed 80%` : ''}.`;
  const busiest = `The busiest day used ${atLeast(fullest.quota)}${percent(fullest.quota.peakShare ?? 0)} of a daily quota, on ${fullest.target.id}.`;
  return sentences(busiest, near.length > 1 && `${number(near.length)} ${of} passed 80%.`);
}

function busiestDay({ target, quota }: Measured): string {
  return `${atLeast(quota)}${number(quota.peakRequests)}${typeof target.rpd === 'number' ? ` of ${number(target.rpd)}` : ''}`;
}

/** What there is to say of one target's quota, as labels and their values. */
export function quotaFacts(figures: Measured, zone: string): [label: string, value: string][] {
  const { target, quota } = figures;
  const { peakRpm, peakTpm, peakShare, growth, reachesLimitAt, refusals } = quota;
  const of = (peak: number | null, limit: number | null): string =>
    peak === null ? '' : (quota.lacksMinutes ? 'at least ' : '') + number(peak) + (limit ? ` of ${number(limit)}` : '');
  const users = (counts: [string, number][]): string =>
    listed(counts.map(([name, count]) => `${name} (${number(count)})`));
  const change =
    growth === null
      ? ''
      : Math.abs(growth) < 0.01
        ? 'the same'
        : `${growth > 0 ? 'up' : 'down'} ${percent(Math.abs(growth))}`;
  const facts: [string, string][] = [
    ['Busiest day', sentences(busiestDay(figures), peakShare !== null && `(${percent(peakShare)})`)],
    ['Peak RPM', of(peakRpm, target.rpm)],
    ['Peak TPM', of(peakTpm, target.tpm)],
    ['Refused', refusals > 0 ? counted(refusals, 'request') : ''],
    ['Against the week before', change],
    [
      'Growth reaches the limit',
      reachesLimitAt === null ? '' : `about ${inZone(reachesLimitAt, zone).toFormat('d LLL')}`,
    ],
    ['Top services', users(quota.services)],
    ['Top keys of the project', users(quota.keys)],
  ];
  return facts.filter(([, value]) => value);
}
