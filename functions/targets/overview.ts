import { isBlindness } from '../detection/diagnosis.ts';
import type { Incident } from '../incidents/incident.ts';
import type { Mute } from '../notifications/outbox.ts';
import { byRisk, isSpent, runsOutAt, type Usage } from '../usage/usage.ts';
import type { ResolvedTarget } from './limits.ts';
import { byCondition, STALE_TICK_MS, type TargetStatus } from './status.ts';

export interface StatusWithUsage extends TargetStatus {
  target: ResolvedTarget;
  mute: Mute | undefined;
  /** It has no forecast while a daily limit refuses the target. */
  usage: Usage | null;
  /** A warning that its quota is running out is open, which holds even if the figures have stopped since. */
  isWarned: boolean;
}

/** How things stand. The command line, Slack, the dashboard, `/v1/status` and `/metrics` each show this. */
export interface Overview {
  /** The most urgent first. */
  statuses: StatusWithUsage[];
  /** Those of these targets' scopes that have not been filed yet. */
  incidents: Incident[];
  lastTickAt: number | null;
  unsentProbes: number;
  undelivered: number;
  zone: string;
  now: number;
}

export function hasStopped({ lastTickAt, now }: Overview): boolean {
  return lastTickAt === null || now - lastTickAt > STALE_TICK_MS;
}

/** Its incident is of the monitor's own key, network or request, and shows nothing about anyone else's calls. */
export function isBlind({ condition, incident }: TargetStatus): boolean {
  return condition === 'failing' && incident !== null && isBlindness(incident.diagnosis);
}

type QuotaOutlook = Partial<Pick<StatusWithUsage, 'usage' | 'isWarned'>>;

/** What threatens the day's quota, if anything does. */
export function riskOf({ usage, isWarned }: QuotaOutlook): 'spent' | 'running_out' | 'surging' | undefined {
  if (usage && isSpent(usage)) return 'spent';
  if (isWarned || runsOutAt(usage ?? null)) return 'running_out';
  return usage?.forecast?.surge?.runsOutAt ? 'surging' : undefined;
}

/** No fault is known, but the day's quota is gone or may go. */
export function isAtRisk(status: TargetStatus & QuotaOutlook): boolean {
  return (status.cause === null || isBlind(status)) && riskOf(status) !== undefined;
}

/** Faults first, then the quotas that are most at risk. */
export function byUrgency(a: StatusWithUsage, b: StatusWithUsage): number {
  return (
    (a.cause === null && b.cause === null && Number(isAtRisk(b)) - Number(isAtRisk(a))) ||
    byCondition(a, b) ||
    byRisk(a, b)
  );
}
