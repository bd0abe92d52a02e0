import { MINUTE } from '../common/time.ts';
import { type Cause, familyOf } from '../detection/causes.ts';
import { failingSince, lastSpan, openIncident, recoveryAt } from '../incidents/incident.ts';
import type { Incident, Watch } from '../incidents/model.ts';
import { stepAt } from '../incidents/ramp.ts';
import { dailyBudget, probesLeft } from '../probing/budget.ts';
import { expectedRecovery } from '../providers/developer-api/resets.ts';
import { longestWatchedGapMs } from '../report/tally.ts';
import { coversAll, kindOf, type Target } from './fleet.ts';
import { withStatedLimits } from './limits.ts';
import type { TargetState } from './state.ts';

/** With no tick for this long, the monitor is not running. */
export const STALE_TICK_MS = 5 * MINUTE;

/** Trouble first. `stale` is a pass too old to speak for now. */
const CONDITIONS = ['failing', 'unconfirmed', 'ramping', 'unknown', 'stale', 'passing'] as const;
export type Condition = (typeof CONDITIONS)[number];

/** Where one target stands. */
export interface TargetStatus {
  /** With any lower stated limits applied. */
  target: Target;
  condition: Condition;
  cause: Cause | null;
  since: number | null;
  /** How recent that knowledge is. */
  knownAt: number | null;
  recoveryAt: number | null;
  incident: Incident | null;
  /** Other projects find its model failing. */
  failsElsewhere: boolean;
  probesLeft: number;
  budget: number;
}

type Trouble = Pick<TargetStatus, 'condition'> & Partial<TargetStatus>;

function troubleIn(watch: Watch, target: Target, now: number): Trouble[] {
  const trail = watch.trails[target.id];
  const open = openIncident(watch);
  if (open && (trail || coversAll(watch.scope))) {
    const knownAt = trail?.seenAt ?? Math.max(...Object.values(watch.trails).map(({ seenAt }) => seenAt));
    // A per-minute limit's estimate is renewed by every refusal.
    const renews = trail && !open.resets && ['minute', 'spend'].includes(familyOf(open.cause));
    const at = renews
      ? expectedRecovery({ at: trail.failedAt, cause: open.cause, retryAfterSeconds: null })
      : recoveryAt(open);
    return [
      {
        condition: 'failing',
        cause: open.cause,
        since: failingSince(open),
        knownAt,
        recoveryAt: at,
        incident: open,
      },
    ];
  }
  const { incident } = watch;
  if (trail) return [{ condition: 'unconfirmed', cause: trail.cause, since: trail.since, knownAt: trail.failedAt }];
  if (!incident?.endedAt || incident.removed || !lastSpan(incident).targets.includes(target.id)) return [];
  const isRamping = incident.cause !== 'unreachable' && stepAt(incident.endedAt, now) !== undefined;
  return isRamping ? [{ condition: 'ramping', cause: incident.cause, since: incident.endedAt, incident }] : [];
}

function withoutTrouble(target: Target, { last }: TargetState, now: number): Trouble {
  if (!last) return { condition: 'unknown' };
  if (last.cause !== 'ok') return { condition: 'unconfirmed', cause: last.cause, since: last.at };
  return { condition: now - last.at <= longestWatchedGapMs(target) ? 'passing' : 'stale' };
}

export function byCondition(a: { condition: Condition }, b: { condition: Condition }): number {
  return CONDITIONS.indexOf(a.condition) - CONDITIONS.indexOf(b.condition);
}

/** `watches` are those of the scopes that the target lies in. */
export function statusOf(configured: Target, state: TargetState, watches: Watch[], now: number): TargetStatus {
  const target = withStatedLimits(configured, state.stated, now);
  const troubles = watches.flatMap((watch) => troubleIn(watch, target, now));
  // Of two open incidents, the later is what requests meet now.
  const [worst] = troubles.toSorted((a, b) => byCondition(a, b) || (b.since ?? 0) - (a.since ?? 0));
  return {
    target,
    cause: null,
    since: null,
    knownAt: state.last?.at ?? null,
    recoveryAt: null,
    incident: null,
    failsElsewhere: !worst && watches.some((watch) => kindOf(watch.scope) === 'model' && openIncident(watch)),
    probesLeft: probesLeft(target, state.ledger, now),
    budget: dailyBudget(target),
    ...(worst ?? withoutTrouble(target, state, now)),
  };
}
