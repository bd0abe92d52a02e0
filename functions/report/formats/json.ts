import { iso } from '../../common/time.ts';
import type { Cause } from '../../detection/causes.ts';
import type { Action } from '../actions.ts';
import type { TargetFigures } from '../figures.ts';
import type { QuotaHealth } from '../quota-health.ts';
import type { Totals, WeeklyReport } from '../report.ts';
import { type Recommendation, recommend, verdictOf } from './words.ts';

type UsageJson = Omit<QuotaHealth, 'reachesLimitAt'> & { rpd: number | null; reachesLimitAt: string | null };

interface TargetJson {
  project: string;
  model: string;
  location: string | null;
  availability: number | null;
  incidents: number;
  longestIncidentMinutes: number;
  minutesByCause: Partial<Record<Cause, number>>;
  unknownMinutes: number;
  dailyQuotaRanOutAt: string[];
  probes: number;
  refusalsWithoutIncident: Partial<Record<Cause, number>>;
  latencyMs: TargetFigures['latencyMs'];
  probeQuotaShare: number | null;
  reportedPeakRequests: number | null;
  usage: UsageJson | null;
}

export interface ReportJson {
  from: string;
  until: string;
  timezone: string;
  verdict: string;
  totals: Totals;
  weekBefore: Totals | null;
  targets: TargetJson[];
  recommendations: (Recommendation & Pick<Action, 'kind' | 'targets' | 'minutes'>)[];
}

function rounded<T extends number | null>(value: T, digits: number): T {
  return (value === null ? null : Number(value.toFixed(digits))) as T;
}

function targetJson(figures: TargetFigures): TargetJson {
  const { target, quota } = figures;
  return {
    project: target.project,
    model: target.model,
    location: target.location,
    availability: rounded(figures.availability, 5),
    incidents: figures.incidents,
    longestIncidentMinutes: rounded(figures.longestMinutes, 1),
    minutesByCause: Object.fromEntries(
      Object.entries(figures.minutesByCause).map(([cause, lost]) => [cause, rounded(lost, 1)]),
    ),
    unknownMinutes: rounded(figures.unknownMinutes, 1),
    dailyQuotaRanOutAt: figures.ranOutAt.map((at) => iso(at)),
    probes: figures.probes,
    refusalsWithoutIncident: figures.strayRefusals,
    latencyMs: figures.latencyMs,
    probeQuotaShare: rounded(figures.probeQuotaShare, 5),
    reportedPeakRequests: quota?.peakRequests ?? null,
    usage: quota && {
      ...quota,
      rpd: typeof target.rpd === 'number' ? target.rpd : null,
      peakShare: rounded(quota.peakShare, 4),
      growth: rounded(quota.growth, 4),
      reachesLimitAt: iso(quota.reachesLimitAt),
    },
  };
}

function totalsJson({ availability, lostMinutes, unknownShare, incidents, refusalsWithoutIncident }: Totals): Totals {
  return {
    availability: rounded(availability, 5),
    lostMinutes: rounded(lostMinutes, 1),
    unknownShare: rounded(unknownShare, 5),
    incidents,
    refusalsWithoutIncident,
  };
}

export function reportJson(report: WeeklyReport): ReportJson {
  return {
    from: iso(report.period.from),
    until: iso(report.period.until),
    timezone: report.zone,
    verdict: verdictOf(report).verdict,
    totals: totalsJson(report.totals),
    weekBefore: report.weekBefore && totalsJson(report.weekBefore),
    targets: report.targets.map(targetJson),
    recommendations: report.actions.map((action) => {
      return {
        kind: action.kind,
        targets: action.targets,
        minutes: rounded(action.minutes, 1),
        ...recommend(action, report.zone),
      };
    }),
  };
}
