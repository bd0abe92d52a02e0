import { groupBy } from '../common/lists.ts';
import { sum } from '../common/numbers.ts';
import { DAY, MINUTE, overlapMs, type Period } from '../common/time.ts';
import { type Cause, familyOf } from '../detection/causes.ts';
import type { KeyUse } from '../google/project.ts';
import { providerOf } from '../providers/provider.ts';
import type { ResolvedTarget, StatedLimits } from '../targets/limits.ts';
import type { QuotaHealth, SourcedDay } from './quota-health.ts';
import { quotaHealthOf } from './quota-health.ts';
import { latencyQuantileMs, type Tally, watchedPeriods } from './tally.ts';
import { isDown, lostMinutesOf, type ReportedOutage, type Stretch, timelineOf } from './timeline.ts';

/** A target as it was in a past week. */
export interface FiledTarget {
  id: string;
  limits: ResolvedTarget['listed'];
  quota: QuotaHealth | null;
}

/** What is stored of one target. */
export interface TargetHistory {
  target: ResolvedTarget;
  /** Time before this is no part of any report. */
  watchedFrom: number;
  tallies: Tally[];
  /** The time since its last probe, while that is recent enough to count as watched. */
  sinceLastProbe: Period | null;
  outages: ReportedOutage[];
  /** When the monitor was not running. */
  stopped: Period[];
  usage: SourcedDay[];
  keyUse: KeyUse | null;
  filed: FiledTarget | null;
  /** Its project has a billing account, by the config or by Google. */
  isBilled: boolean;
  stated: StatedLimits;
  retiresAt: number | null;
}

export interface TargetFigures {
  history: TargetHistory;
  target: ResolvedTarget;
  timeline: Stretch[];
  /** Over the known time; `null` if there was none. */
  availability: number | null;
  knownMinutes: number;
  lostMinutes: number;
  unknownMinutes: number;
  minutesByCause: Partial<Record<Cause, number>>;
  outages: ReportedOutage[];
  /** When the monitor's own key, network or request failed. That time is unknown. */
  blindOutages: ReportedOutage[];
  incidents: number;
  longestMinutes: number;
  /** When the daily quota ran out, once for each day on which it did. */
  ranOutAt: number[];
  probes: number;
  /** Probes that were refused, by cause, without that becoming an incident. */
  strayRefusals: Tally['strayRefusals'];
  latencyMs: { p50: number | null; p95: number | null };
  /** Of the period's daily quotas together. */
  probeQuotaShare: number | null;
  quota: QuotaHealth | null;
}

export function minutesOf(periods: Period[]): number {
  return sum(periods.map(({ from, until }) => until - from)) / MINUTE;
}

export function figuresFor(history: TargetHistory, week: Period, period: Period): TargetFigures {
  const { target } = history;
  const tallies = history.tallies.filter((tally) => overlapMs(tally.week, week) > (week.until - week.from) / 2);
  const outages = history.outages.filter((outage) => overlapMs(outage, period) > 0);
  const watched = [
    ...history.tallies.flatMap(watchedPeriods),
    ...(history.sinceLastProbe ? [history.sinceLastProbe] : []),
  ];
  const timeline = timelineOf(
    { ...period, from: Math.max(period.from, history.watchedFrom) },
    watched,
    outages,
    history.stopped,
  );
  const down = timeline.filter(isDown);
  const lostMinutes = lostMinutesOf(down);
  const unknownMinutes = minutesOf(timeline.filter(({ state }) => state === 'unknown'));
  const knownMinutes = minutesOf(timeline.filter(({ state }) => state !== 'unknown'));
  const faults = outages.filter(({ isBlind }) => !isBlind);
  const incidents = [...groupBy(faults, ({ incident }) => incident).values()];
  const ranOut = faults
    .filter(({ cause, from }) => familyOf(cause) === 'daily' && from >= period.from)
    .map(({ from }) => from);
  const strays = groupBy(
    tallies.flatMap(({ strayRefusals }) => Object.entries(strayRefusals)),
    ([cause]) => cause,
  );
  const days = Math.ceil((period.until - Math.max(period.from, history.watchedFrom)) / DAY - 0.05);
  return {
    history,
    target,
    timeline,
    availability: knownMinutes > 0 ? 1 - lostMinutes / knownMinutes : null,
    knownMinutes,
    lostMinutes,
    unknownMinutes,
    minutesByCause: Object.fromEntries(
      [...groupBy(down, ({ state }) => state)].map(([cause, same]) => [cause, lostMinutesOf(same)]),
    ),
    outages: faults,
    blindOutages: outages.filter(({ isBlind }) => isBlind),
    incidents: incidents.length,
    longestMinutes: Math.max(
      0,
      ...incidents.map(
        (same) => sum(same.flatMap((outage) => down.map((stretch) => overlapMs(outage, stretch)))) / MINUTE,
      ),
    ),
    ranOutAt: [...groupBy(ranOut, (at) => providerOf(target).quotaDay(at).from).values()]
      .map((times) => Math.min(...times))
      .sort((a, b) => a - b),
    probes: sum(tallies.map(({ probes }) => probes)),
    strayRefusals: Object.fromEntries([...strays].map(([cause, same]) => [cause, sum(same.map(([, count]) => count))])),
    latencyMs: { p50: latencyQuantileMs(tallies, 0.5), p95: latencyQuantileMs(tallies, 0.95) },
    probeQuotaShare:
      typeof target.rpd === 'number'
        ? sum(tallies.map(({ charged }) => charged)) / (target.rpd * Math.max(1, days))
        : null,
    quota: history.filed ? history.filed.quota : quotaHealthOf(target, history.usage, history.keyUse, week, period),
  };
}
