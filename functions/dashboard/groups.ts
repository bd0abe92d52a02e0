import { isBlindness } from '../detection/diagnosis.ts';
import type { StatusWithUsage } from '../targets/overview.ts';
import { isSpent, runsOutAt } from '../usage/usage.ts';

/** The dashboard's groups of targets, trouble first. */
export const GROUPS = {
  failing: 'Failing',
  risk: 'Running out',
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

/** A monitor that has stopped, or whose own key or network fails, vouches for nothing. */
export function badgeOf(status: StatusWithUsage, hasStopped: boolean): Badge {
  const { condition, incident, failsElsewhere, usage } = status;
  const plain = (group: Group): Badge => ({ group, label: GROUPS[group] });
  if (condition === 'failing')
    return incident && isBlindness(incident.diagnosis) ? { group: 'unknown', label: 'Cannot see' } : plain('failing');
  if (hasStopped) return plain('unknown');
  if (usage && (isSpent(usage) || runsOutAt(usage)))
    return isSpent(usage) ? { group: 'risk', label: 'Quota spent' } : plain('risk');
  if (condition === 'unconfirmed' || failsElsewhere) return plain('unconfirmed');
  if (condition === 'ramping') return plain('recovering');
  return plain(condition === 'passing' ? 'passing' : 'unknown');
}
