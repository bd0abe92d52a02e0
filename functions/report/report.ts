import { sum } from '../common/numbers.ts';
import type { Period } from '../common/time.ts';
import { type Action, actionsFor } from './actions.ts';
import { figuresFor, type TargetFigures, type TargetHistory } from './figures.ts';
import { weekBefore } from './schedule.ts';

export interface Totals {
  availability: number | null;
  /** Summed over targets. */
  lostMinutes: number;
  unknownShare: number;
  incidents: number;
  /** Probes that were refused without that becoming an incident. */
  refusalsWithoutIncident: number;
}

export interface WeeklyReport {
  week: Period;
  /** The week, or as much of it as has passed. */
  period: Period;
  zone: string;
  /** Worst first. */
  targets: TargetFigures[];
  totals: Totals;
  weekBefore: Totals | null;
  actions: Action[];
  hasData: boolean;
}

function totalsOf(targets: TargetFigures[]): Totals {
  const lostMinutes = sum(targets.map((figures) => figures.lostMinutes));
  const known = sum(targets.map(({ knownMinutes }) => knownMinutes));
  const unknown = sum(targets.map(({ unknownMinutes }) => unknownMinutes));
  return {
    availability: known > 0 ? 1 - lostMinutes / known : null,
    lostMinutes,
    unknownShare: known > 0 ? unknown / (known + unknown) : 1,
    incidents: new Set(targets.flatMap(({ outages }) => outages.map(({ incident }) => incident))).size,
    refusalsWithoutIncident: sum(targets.flatMap(({ strayRefusals }) => Object.values(strayRefusals))),
  };
}

function hasData(targets: TargetFigures[]): boolean {
  return targets.some(
    ({ probes, lostMinutes, quota, blindOutages }) =>
      probes > 0 || blindOutages.length > 0 || lostMinutes > 0 || quota !== null,
  );
}

export function buildReport(histories: TargetHistory[], week: Period, zone: string, now: number): WeeklyReport {
  const period = { from: week.from, until: Math.min(week.until, now) };
  const earlier = weekBefore(week, zone);
  const targets = histories
    .map((history) => figuresFor(history, week, period))
    .toSorted((a, b) => b.lostMinutes - a.lostMinutes || b.unknownMinutes - a.unknownMinutes);
  const before = histories.map((history) => figuresFor({ ...history, filed: null }, earlier, earlier));
  return {
    week,
    period,
    zone,
    targets,
    totals: totalsOf(targets),
    weekBefore: hasData(before) ? totalsOf(before) : null,
    actions: hasData(targets) ? actionsFor(targets, period, zone) : [],
    hasData: hasData(targets),
  };
}
