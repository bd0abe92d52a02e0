import { inZone } from '../common/calendar.ts';
import { groupBy, unique } from '../common/lists.ts';
import { sum } from '../common/numbers.ts';
import { DAY, HOUR, MINUTE, overlapMs, type Period } from '../common/time.ts';
import { type Cause, familyOf, needsPerson } from '../detection/causes.ts';
import { planRamp } from '../incidents/ramp.ts';
import { isTooSparse } from '../planning/plan.ts';
import { providerOf } from '../providers/provider.ts';
import { alternativesOf, scopeOf, servedName } from '../targets/fleet.ts';
import type { LimitKind } from '../targets/limits.ts';
import { LIMIT_KINDS } from '../targets/limits.ts';
import { minutesOf, type TargetFigures } from './figures.ts';
import { isDown, lostMinutesOf } from './timeline.ts';

/** Something worth changing, with the evidence for it. `minutes` is the time that it cost. */
export type Action = { targets: string[]; minutes: number } & (
  | { kind: 'daily'; cause: Cause; days: number; typicalAt: number | null; inferred: boolean; seenLate: boolean }
  | { kind: 'rate'; cause: Cause; incidents: number; ceiling: number | null }
  | { kind: 'project'; cause: Cause; incidents: number }
  | {
      kind: 'overload';
      model: string;
      incidents: number;
      busyHours: [number, number] | null;
      healthyFallback: string | null;
    }
  | { kind: 'retirement'; model: string; at: number }
  | { kind: 'usage'; peak: number; limit: number; isLowerBound: boolean }
  | { kind: 'growth'; growth: number; at: number }
  | { kind: 'free_tier' }
  | { kind: 'limit'; limit: LimitKind; stated: number; configured: number }
  | { kind: 'blind'; unknownShare: number }
  | { kind: 'monitor'; cause: Cause; unknownMinutes: number }
  | { kind: 'refusals'; cause: Cause; refused: number; probes: number }
);

const NEAR_LIMIT = 0.8;
/** The share of a target's probes past which refusals that made no incident are more than a healthy day's. */
const NOTABLE_REFUSALS = { overload: 0.03, other: 0.01 };
const FEWEST_NOTABLE_REFUSALS = 5;
const BUSY_HOURS = 4;
/** A retirement this near outranks any outage: it will be a permanent one. */
const URGENT_RETIREMENT_MS = 30 * DAY;

function lostTo(figures: TargetFigures[], matches: (cause: Cause) => boolean): Period[] {
  const periods = figures.flatMap(({ timeline }) => timeline.filter(isDown).filter(({ state }) => matches(state)));
  // A spell that several targets shared counts once.
  return periods
    .toSorted((a, b) => a.from - b.from)
    .reduce<Period[]>((merged, { from, until }) => {
      const last = merged.at(-1);
      if (last && from <= last.until) last.until = Math.max(last.until, until);
      else merged.push({ from, until });
      return merged;
    }, []);
}

/** Of targets that shared a fault, the time that the hardest hit one lost. */
function worstLoss(figures: TargetFigures[], matches: (cause: Cause) => boolean): number {
  return Math.max(
    ...figures.map(({ timeline }) => lostMinutesOf(timeline.filter(isDown).filter(({ state }) => matches(state)))),
  );
}

function incidentsOf(figures: TargetFigures[], matches: (cause: Cause) => boolean): number {
  return unique(
    figures.flatMap(({ outages }) => outages.filter(({ cause }) => matches(cause)).map(({ incident }) => incident)),
  ).length;
}

function idsOf(figures: TargetFigures[]): string[] {
  return figures.map(({ target }) => target.id);
}

function quotaActions(figures: TargetFigures): Action[] {
  const { target, ranOutAt, outages } = figures;
  return (Object.entries(figures.minutesByCause) as [Cause, number][]).flatMap(([cause, minutes]): Action[] => {
    const common = { targets: [target.id], cause, minutes };
    const own = outages.filter((outage) => outage.cause === cause);
    if (familyOf(cause) === 'daily') {
      const { quotaDay } = providerOf(target);
      const byTimeOfDay = ranOutAt.toSorted((a, b) => a - quotaDay(a).from - (b - quotaDay(b).from));
      const typicalAt = byTimeOfDay[Math.floor(byTimeOfDay.length / 2)] ?? null;
      return [
        {
          ...common,
          kind: 'daily',
          days: ranOutAt.length,
          typicalAt,
          seenLate: isTooSparse(target) && figures.quota === null,
          inferred: own.every(({ inferred }) => inferred),
        },
      ];
    }
    if (familyOf(cause) !== 'minute') return [];
    const stated = own.findLast(({ limit }) => limit)?.limit;
    const limits = stated && (cause === 'rpm' || cause === 'tpm') ? { ...target, [cause]: stated } : target;
    const ceiling =
      cause === 'tpm' && !(limits.tpm && limits.inputTokens) ? null : (planRamp(limits, null, 0).rates?.at(-1) ?? null);
    return [{ ...common, kind: 'rate', incidents: incidentsOf([figures], (other) => other === cause), ceiling }];
  });
}

function projectActions(project: TargetFigures[]): Action[] {
  const causes = unique(project.flatMap(({ minutesByCause }) => Object.keys(minutesByCause) as Cause[]));
  return causes
    .filter((cause) => needsPerson(cause) || ['spend', 'gateway'].includes(familyOf(cause)))
    .map((cause) => {
      const matches = (other: Cause): boolean => other === cause;
      const targets = idsOf(project.filter(({ minutesByCause }) => minutesByCause[cause]));
      return {
        kind: 'project',
        cause,
        targets,
        minutes: worstLoss(project, matches),
        incidents: incidentsOf(project, matches),
      };
    });
}

/** Up to four hours of the day that hold most of the time lost, where three spells or more show a pattern. */
function busyHoursOf(spells: Period[], zone: string): [number, number] | null {
  const byHour = new Array<number>(24).fill(0);
  const STEP_MS = HOUR / 4;
  for (const { from, until } of spells) {
    for (let at = from; at < until; at += STEP_MS)
      (byHour[inZone(at, zone).hour] as number) += Math.min(STEP_MS, until - at) / MINUTE;
  }
  const windows = byHour.map((_, start) => sum([...byHour, ...byHour].slice(start, start + BUSY_HOURS)));
  const start = windows.indexOf(Math.max(...windows));
  const busy = Array.from({ length: BUSY_HOURS }, (_, offset) => start + offset).filter(
    (hour) => (byHour[hour % 24] ?? 0) >= 0.05 * (windows[start] ?? 0),
  );
  const inside = spells.filter(
    ({ from, until }) => (inZone((from + until) / 2, zone).hour - start + 24) % 24 < BUSY_HOURS,
  );
  return inside.length >= 3 && (windows[start] ?? 0) >= 0.7 * minutesOf(spells)
    ? [Math.min(...busy) % 24, (Math.max(...busy) + 1) % 24]
    : null;
}

function overloadActions(siblings: TargetFigures[], byId: Map<string, TargetFigures>, zone: string): Action[] {
  const matches = (cause: Cause): boolean => familyOf(cause) === 'overload';
  const hit = siblings.filter(({ outages }) => outages.some(({ cause }) => matches(cause)));
  const spells = lostTo(hit, matches);
  if (!hit[0] || spells.length === 0) return [];
  const fallbacks = hit.flatMap(({ target }) => alternativesOf(target).flatMap((id) => byId.get(id) ?? []));
  const healthy = fallbacks.find(({ timeline }) => {
    const up = timeline.filter(({ state }) => state === 'up');
    return (
      sum(spells.flatMap((spell) => up.map((stretch) => overlapMs(spell, stretch)))) / MINUTE >=
      0.95 * minutesOf(spells)
    );
  });
  const overload = {
    model: servedName(hit[0].target),
    busyHours: busyHoursOf(spells, zone),
    healthyFallback: healthy ? servedName(healthy.target) : null,
  };
  return [
    {
      kind: 'overload',
      targets: idsOf(hit),
      minutes: worstLoss(hit, matches),
      incidents: incidentsOf(hit, matches),
      ...overload,
    },
  ];
}

function usageActions({ target, quota, ranOutAt, history }: TargetFigures): Action[] {
  const common = { targets: [target.id], minutes: 0 };
  const actions: Action[] = [];
  if (target.tier === 'free' && history.isBilled) actions.push({ ...common, kind: 'free_tier' });
  if (quota && typeof target.rpd === 'number' && quota.peakRequests >= NEAR_LIMIT * target.rpd && ranOutAt.length === 0)
    actions.push({
      ...common,
      kind: 'usage',
      peak: quota.peakRequests,
      limit: target.rpd,
      isLowerBound: quota.source !== 'google',
    });
  if (quota?.reachesLimitAt)
    actions.push({ ...common, kind: 'growth', growth: quota.growth ?? 0, at: quota.reachesLimitAt });
  return actions;
}

function limitActions({ target, history }: TargetFigures, period: Period): Action[] {
  return LIMIT_KINDS.flatMap((limit): Action[] => {
    const [configured, reply] = [target.configured[limit], history.stated[limit]];
    const isCurrent = reply && reply.at >= period.from && reply.configured === target[limit];
    const stated = isCurrent ? reply.value : target[limit];
    return typeof configured === 'number' && typeof stated === 'number' && stated !== configured
      ? [{ kind: 'limit', targets: [target.id], minutes: 0, limit, stated, configured }]
      : [];
  });
}

function strayRefusals({ target, strayRefusals: counts, probes }: TargetFigures): Action[] {
  return (Object.entries(counts) as [Cause, number][]).flatMap(([cause, refused]): Action[] => {
    const least = Math.max(
      FEWEST_NOTABLE_REFUSALS,
      probes * NOTABLE_REFUSALS[familyOf(cause) === 'overload' ? 'overload' : 'other'],
    );
    return refused >= least ? [{ kind: 'refusals', targets: [target.id], minutes: 0, cause, refused, probes }] : [];
  });
}

function monitorFaults(all: TargetFigures[], period: Period): Action[] {
  const outages = all.flatMap(({ target, blindOutages }) =>
    blindOutages.map((outage) => ({ ...outage, target: target.id })),
  );
  return [...groupBy(outages, ({ cause }) => cause)].map(([cause, same]) => {
    const byTarget = groupBy(same, ({ target }) => target);
    const unknownMs = Math.max(
      ...[...byTarget.values()].map((own) => sum(own.map((outage) => overlapMs(outage, period)))),
    );
    return { kind: 'monitor', targets: [...byTarget.keys()], minutes: 0, cause, unknownMinutes: unknownMs / MINUTE };
  });
}

function retirements(all: TargetFigures[], period: Period): Action[] {
  const retiring = all.filter(({ history }) => (history.retiresAt ?? 0) > period.from);
  return [...groupBy(retiring, ({ target }) => target.model)].map(([model, same]) => {
    return { kind: 'retirement', targets: idsOf(same), minutes: 0, model, at: same[0]?.history.retiresAt ?? 0 };
  });
}

function blindSpots(all: TargetFigures[]): Action[] {
  const unknownShare = ({ unknownMinutes, knownMinutes }: TargetFigures): number =>
    unknownMinutes / (unknownMinutes + knownMinutes);
  const blind = all.filter(
    (figures) => figures.target.probe && unknownShare(figures) > 0.5 && isTooSparse(figures.target),
  );
  if (blind.length === 0) return [];
  return [
    { kind: 'blind', targets: idsOf(blind), minutes: 0, unknownShare: sum(blind.map(unknownShare)) / blind.length },
  ];
}

/** Most helpful first. */
export function actionsFor(all: TargetFigures[], period: Period, zone: string): Action[] {
  const byId = new Map(all.map((figures) => [figures.target.id, figures]));
  const grouped = (kind: 'project' | 'model'): TargetFigures[][] => [
    ...groupBy(all, ({ target }) => scopeOf(target, kind)).values(),
  ];
  const weight = (action: Action): number => {
    if (action.kind !== 'retirement') return action.minutes * action.targets.length;
    return action.at - period.until < URGENT_RETIREMENT_MS ? Number.MAX_SAFE_INTEGER : 1;
  };
  return [
    ...all.flatMap(quotaActions),
    ...grouped('project').flatMap(projectActions),
    ...grouped('model').flatMap((siblings) => overloadActions(siblings, byId, zone)),
    ...retirements(all, period),
    ...all.flatMap(usageActions),
    ...all.flatMap((figures) => limitActions(figures, period)),
    ...monitorFaults(all, period),
    ...all.flatMap(strayRefusals),
    ...blindSpots(all),
  ].toSorted((a, b) => weight(b) - weight(a));
}
