import type { StatusWithUsage } from '../targets/overview.ts';
import { isBlind, riskOf } from '../targets/overview.ts';

/** The dashboard's groups of targets, trouble first. */
export const GROUPS = {
  failing: 'Failing',
  risk: 'At risk',
  unconfirmed: 'Unconfirmed',
  recovering: 'Recovering',
  unknown: 'Unknown',
  passing: 'Passing',
};
export type Group = keyof typeof GROUPS;

export interface Badge {
  group: Group;
  label: string;
}

const RISKS = { spent: 'Quota spent', running_out: 'Running out', surging: 'Surging' };

export const BLIND: Badge = { group: 'unknown', label: 'Cannot see' };

export function plainBadge(group: Group): Badge {
  return { group, label: GROUPS[group] };
}

/** A monitor that has stopped, or whose own key or network fails, vouches for nothing. */
export function badgeOf(status: StatusWithUsage, hasStopped: boolean): Badge {
  const { condition, failsElsewhere, usage } = status;
  if (condition === 'failing') return isBlind(status) ? BLIND : plainBadge('failing');
  if (hasStopped) return plainBadge('unknown');
  const risk = riskOf(status);
  if (risk) return { group: 'risk', label: RISKS[risk] };
  if (condition === 'unconfirmed') return plainBadge('unconfirmed');
  if (failsElsewhere) return { group: 'unconfirmed', label: 'Fails elsewhere' };
  if (condition === 'ramping') return plainBadge('recovering');
  if (usage?.limit && (!usage.recent || usage.hasLostGoogle)) return { group: 'unknown', label: 'Usage out of date' };
  return plainBadge(condition === 'passing' ? 'passing' : 'unknown');
}

export type Row = Badge & { status: StatusWithUsage };
