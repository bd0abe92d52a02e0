import { inZone } from '../../common/calendar.ts';
import type { Period } from '../../common/time.ts';
import { MINUTE } from '../../common/time.ts';
import { capitalised, counted, duration, listed, number, percent, sentences } from '../../common/words.ts';
import type { Cause } from '../../detection/causes.ts';
import { familyOf } from '../../detection/causes.ts';
import { WORDING } from '../../notifications/messages/causes.ts';
import { projectOf } from '../../targets/fleet.ts';
import type { Action } from '../actions.ts';
import type { TargetFigures } from '../figures.ts';
import type { WeeklyReport } from '../report.ts';

// The report's words as plain text, which Slack, the terminal, JSON and HTML all use.

export interface Recommendation {
  subject: string;
  evidence: string;
  advice: string;
}

export function minutes(count: number): string {
  return duration(count * MINUTE);
}

export function daysOf({ from, until }: Period, zone: string): string {
  return `${inZone(from, zone).toFormat('d LLL')} to ${inZone(until - 1, zone).toFormat('d LLL yyyy')}`;
}

export function titleOf({ week, period, zone }: WeeklyReport): string {
  return `Quota health, ${daysOf(week, zone)}${period.until < week.until ? ' (so far)' : ''}`;
}

function times(count: number): string {
  return count === 1 ? 'once' : counted(count, 'time');
}

function rateAdvice(cause: Cause, ceiling: number | null): string {
  const pacing =
    ceiling === null ? 'pace requests through one queue' : `pace requests below ${number(ceiling)} a minute`;
  if (cause === 'tpm') return `Shorten or cache inputs${ceiling === null ? '' : `, or ${pacing}`}.`;
  return `${capitalised(pacing)}.`;
}

const PROJECT_ADVICE: Partial<Record<Cause, string>> = {
  billing: 'Turn on automatic top-up, or an alert on the balance.',
  spend_cap: 'Raise the monthly cap, or cut spending.',
  spend_window: 'Spread costly requests over more time.',
  auth: 'Store a new key before the old one is revoked or expires.',
  permission: 'Review the key’s restrictions and the project’s standing.',
  region: 'Call from a supported region.',
  no_quota: 'Use a model that the project’s tier has a quota for.',
  gateway_limit: 'Raise the gateway’s own budget or rate limit, or give it a second route to the model.',
  model_not_found: 'Move to a current model.',
};

export function recommend(action: Action, zone: string): Recommendation {
  const subject = listed(action.targets, 3);
  const cost = `costing ${minutes(action.minutes)}`;
  const hour = (of: number): string => `${String(of).padStart(2, '0')}:00`;
  switch (action.kind) {
    case 'daily': {
      const ranOut =
        action.typicalAt === null
          ? 'was still gone from the week before'
          : `ran out on ${counted(action.days, 'day')}, ${action.seenLate ? 'by' : 'around'} ${inZone(action.typicalAt, zone).toFormat('HH:mm')}`;
      const evidence = `The ${WORDING[action.cause].name}${action.inferred ? ' (inferred)' : ''} ${ranOut}, ${cost}.`;
      return {
        subject,
        evidence,
        advice: `Move background work to the Batch API${action.inferred ? '' : ', or raise the tier'}.`,
      };
    }
    case 'rate':
      return {
        subject,
        evidence: `${capitalised(WORDING[action.cause].name)}, ${times(action.incidents)}, ${cost}.`,
        advice: rateAdvice(action.cause, action.ceiling),
      };
    case 'project':
      return {
        subject: action.targets.length > 1 ? projectOf(action.targets[0] ?? '') : subject,
        evidence: `${WORDING[action.cause].title}, ${times(action.incidents)}, ${cost}.`,
        advice: PROJECT_ADVICE[action.cause] ?? 'Check this target in the monitor’s config.',
      };
    case 'overload': {
      const { busyHours, healthyFallback } = action;
      const evidence = sentences(
        `Google had ${counted(action.incidents, 'spell')} of errors, in ${counted(action.targets.length, 'project')}, ${cost}${busyHours ? `, mostly from ${hour(busyHours[0])} to ${hour(busyHours[1])}` : ''}.`,
        healthyFallback && `${healthyFallback} passed its probes meanwhile.`,
      );
      const fallBack = healthyFallback
        ? `Fall back to ${healthyFallback} automatically`
        : 'Try a fallback model on your task';
      return {
        subject: action.model,
        evidence,
        advice: `${fallBack}${busyHours ? ', and keep background work out of those hours' : ''}.`,
      };
    }
    case 'retirement':
      return {
        subject: action.model,
        evidence: `Google retires it on ${inZone(action.at, zone).toFormat('d LLL yyyy')}; it is in ${counted(action.targets.length, 'project')}.`,
        advice: 'Move to its successor before then.',
      };
    case 'usage':
      return {
        subject,
        evidence: `The busiest day used ${action.isLowerBound ? 'at least ' : ''}${number(action.peak)} of ${number(action.limit)} requests.`,
        advice: 'Move background work to the Batch API, or ask for a higher limit.',
      };
    case 'growth':
      return {
        subject,
        evidence: `Use grew by ${percent(action.growth)} in a week. If it keeps adding as much, busy days reach the daily limit about ${inZone(action.at, zone).toFormat('d LLL')}.`,
        advice: 'Ask Google for a higher limit or tier before then.',
      };
    case 'free_tier':
      return {
        subject,
        evidence: 'The project has a billing account, but Google still serves it as free tier.',
        advice: 'Check the project’s plan and credit in AI Studio’s billing page.',
      };
    case 'limit':
      return {
        subject,
        evidence: `Google stated an ${action.limit} of ${number(action.stated)}, and the config says ${number(action.configured)}.`,
        advice: 'Correct the config.',
      };
    case 'monitor':
      return {
        subject,
        evidence: `The monitor could not see for ${minutes(action.unknownMinutes)} (${WORDING[action.cause].name}), so that time is unknown.`,
        advice: 'Run "quota-canary doctor" to check the monitor’s own key, address and network.',
      };
    case 'refusals':
      return {
        subject,
        evidence: `${number(action.refused)} of ${counted(action.probes, 'probe')} failed (${WORDING[action.cause].name}), too far apart to make an incident.`,
        advice:
          familyOf(action.cause) === 'minute'
            ? 'Smooth out bursts of traffic, which now and then fill a minute.'
            : 'Make sure that callers retry.',
      };
    case 'blind':
      return {
        subject,
        evidence: `The quota affords so few probes that ${percent(action.unknownShare)} of the time is unknown.`,
        advice: 'Have the application report what it sees.',
      };
  }
}

const MOSTLY_UNKNOWN = 0.5;
/** With more unknown time than this, a week without incidents is not called green. */
const GREEN_UP_TO_UNKNOWN = 0.05;

function change({ totals, weekBefore, period, week }: WeeklyReport): string {
  if (weekBefore?.availability == null) return 'Availability was not measured in the week before.';
  if (weekBefore.unknownShare > MOSTLY_UNKNOWN)
    return `Most of the week before is unknown; it had ${counted(weekBefore.incidents, 'known incident')}.`;
  const before = `${percent(weekBefore.availability, 1)} and ${counted(weekBefore.incidents, 'incident')}`;
  const points = 100 * ((totals.availability ?? weekBefore.availability) - weekBefore.availability);
  if (Math.abs(points) < 0.05 || period.until < week.until || totals.unknownShare > MOSTLY_UNKNOWN)
    return `The week before: ${before}.`;
  return `${points > 0 ? 'Up' : 'Down'} ${Math.abs(points).toFixed(1)} points on the week before (${before}).`;
}

/** Unknown time below this share is rounding, and the edges of the week. */
const NOTABLE_UNKNOWN = 0.005;

export function verdictOf(report: WeeklyReport): { icon: string; verdict: string; change: string } {
  const { availability, incidents, lostMinutes, unknownShare, refusalsWithoutIncident } = report.totals;
  const refused =
    refusalsWithoutIncident > 0 ? ` ${counted(refusalsWithoutIncident, 'probe')} failed outside any incident.` : '';
  const unknown = unknownShare >= NOTABLE_UNKNOWN ? `; ${percent(unknownShare)} of the time is unknown` : '';
  const hit = report.targets.filter((figures) => figures.lostMinutes > 0).length;
  if (!report.hasData) return { icon: '⚪', verdict: 'The monitor has no data for this week.', change: '' };
  if (incidents === 0 || availability === null) {
    const icon = report.actions.some(({ kind }) => kind === 'refusals')
      ? '🟡'
      : unknownShare > GREEN_UP_TO_UNKNOWN
        ? '⚪'
        : '🟢';
    return {
      icon,
      verdict: `No incidents were seen on ${counted(report.targets.length, 'target')}${unknown}.${refused}`,
      change: change(report),
    };
  }
  const worst = Math.min(...report.targets.map((figures) => figures.availability ?? 1));
  const [icon, call] = worst < 0.99 ? ['🔴', 'Action needed'] : ['🟡', 'Minor trouble'];
  const lost = `${counted(incidents, 'incident')} cost ${minutes(lostMinutes)} across ${number(hit)} of ${counted(report.targets.length, 'target')}`;
  // Sparse probes know the time of an outage and little else, so their share would mislead.
  const available = unknownShare > MOSTLY_UNKNOWN ? '' : `${percent(availability, 1)} available; `;
  return { icon, verdict: `${call}: ${available}${lost}${unknown}.${refused}`, change: change(report) };
}

export function caveatOf({ targets, zone }: WeeklyReport): string {
  const unmeasured = targets.filter(({ quota }) => quota === null).length;
  const usage = sentences(
    targets.some(({ quota }) => quota?.source === 'applications') && 'Reported usage is a lower bound.',
    unmeasured > 0 &&
      `Usage was not measured${unmeasured < targets.length ? ` for ${counted(unmeasured, 'target')}` : ''}. A cloudProject in the config turns that on.`,
    unmeasured < targets.length && 'Quota days run from midnight Pacific time.',
  );
  return `Probes measure small requests. ${usage} Times are in ${zone}.`;
}

export const COLUMNS = [
  'Target',
  'Available',
  'Time lost',
  'Incidents',
  'Other failed probes',
  'Daily quota ran out',
  'Latency p50 / p95',
  'Quota used by probes',
] as const;

/** One cell for each of `COLUMNS`, empty where there is nothing to say. */
export function cellsOf(figures: TargetFigures, zone: string): string[] {
  const { target, availability, unknownMinutes, minutesByCause, incidents, ranOutAt, latencyMs, probeQuotaShare } =
    figures;
  const causes = (Object.entries(minutesByCause) as [Cause, number][]).toSorted(([, a], [, b]) => b - a);
  const isNotable = unknownMinutes / (unknownMinutes + figures.knownMinutes) >= NOTABLE_UNKNOWN;
  return [
    target.id,
    availability === null
      ? 'unknown'
      : `${percent(availability, 1)}${isNotable ? `, with ${minutes(unknownMinutes)} unknown` : ''}`,
    causes.map(([cause, lost]) => `${WORDING[cause].name} ${minutes(lost)}`).join(', '),
    incidents === 0 ? '' : `${incidents}, longest ${minutes(figures.longestMinutes)}`,
    (Object.entries(figures.strayRefusals) as [Cause, number][])
      .map(([cause, count]) => `${WORDING[cause].name} ${number(count)}`)
      .join(', '),
    ranOutAt.map((at) => inZone(at, zone).toFormat('ccc HH:mm')).join(', '),
    latencyMs.p50 === null ? '' : `${number(latencyMs.p50)} / ${number(latencyMs.p95 ?? 0)} ms`,
    probeQuotaShare === null ? '' : percent(probeQuotaShare, 1),
  ];
}
