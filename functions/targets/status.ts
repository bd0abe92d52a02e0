import { MINUTE } from '../common/time.ts';
import { type Cause, familyOf } from '../detection/causes.ts';
import { isBlindness, recoveryAt } from '../detection/diagnosis.ts';
import { isFailing, lastTrialAt } from '../detection/history.ts';
import { failingSince, type Incident, isFiring, isHitNow, latestTargetsOf } from '../incidents/incident.ts';
import { membersOf } from '../incidents/members.ts';
import { stepAt } from '../incidents/ramp.ts';
import { dailyBudget, probesLeft } from '../probing/budget.ts';
import { providerOf } from '../providers/provider.ts';
import { longestWatchedGapMs } from '../report/tally.ts';
import { coversAll, kindOf, type Target } from './fleet.ts';
import type { WatchedTarget } from './state.ts';

/** With no tick for this long, the monitor is not running. */
export const STALE_TICK_MS = 5 * MINUTE;

/** Trouble first. `stale` is a pass too old to speak for now. */
const CONDITIONS = ['failing', 'unconfirmed', 'ramping', 'unknown', 'stale', 'passing'] as const;
export type Condition = (typeof CONDITIONS)[number];

/** Where one target stands. */
export interface TargetStatus {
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
  /** Yesterday's quota was spent, so a backlog may be waiting. */
  isRefilled: boolean;
  probesLeft: number;
  budget: number;
}

type Trouble = Pick<TargetStatus, 'condition'> & Partial<TargetStatus>;

export function isRamping({ clearedAt, ending, diagnosis }: Incident, now: number): boolean {
  return clearedAt !== null && ending !== 'removed' && !isBlindness(diagnosis) && stepAt(clearedAt, now) !== undefined;
}

function troubleIn(incident: Incident, watched: WatchedTarget, now: number): Trouble[] {
  const { scope, diagnosis, clearedAt } = incident;
  const { cause, reply, resets } = diagnosis;
  const { id } = watched.target;
  if (clearedAt !== null) {
    return isRamping(incident, now) && latestTargetsOf(incident).includes(id)
      ? [{ condition: 'ramping', cause, since: clearedAt, incident }]
      : [];
  }
  if (!coversAll(scope) && !isHitNow(incident, id)) return [];
  const own = membersOf(scope, [watched]).flatMap(({ history }) => (isFailing(history) ? history : []));
  const failedAt = Math.max(reply.at, ...own.map(({ failures }) => failures.until));
  // A per-minute limit's estimate is renewed by every refusal.
  const renews = !resets && ['minute', 'spend'].includes(familyOf(cause));
  const expected = recoveryAt(
    renews ? { ...diagnosis, reply: { ...reply, at: failedAt, retryAfterSeconds: null } } : diagnosis,
  );
  const knownAt = Math.max(failedAt, ...own.map(lastTrialAt));
  return [{ condition: 'failing', cause, since: failingSince(incident), knownAt, recoveryAt: expected, incident }];
}

function suspicions({ state }: WatchedTarget): Trouble[] {
  return state.detector.histories
    .filter(({ score, passes }) => score > 0 && passes.count < 2)
    .map(({ diagnosis, failures }) => ({
      condition: 'unconfirmed',
      cause: diagnosis.cause,
      since: failures.from,
      knownAt: failures.until,
    }));
}

function withoutTrouble({ target, state: { last } }: WatchedTarget, now: number): Trouble {
  if (!last) return { condition: 'unknown' };
  if (last.cause !== 'ok') return { condition: 'unconfirmed', cause: last.cause, since: last.at };
  return { condition: now - last.at <= longestWatchedGapMs(target) ? 'passing' : 'stale' };
}

export function byCondition(a: { condition: Condition }, b: { condition: Condition }): number {
  return CONDITIONS.indexOf(a.condition) - CONDITIONS.indexOf(b.condition);
}

/** `incidents` are those of the scopes that the target lies in. */
export function statusOf(watched: WatchedTarget, incidents: Incident[], now: number): TargetStatus {
  const { target, state } = watched;
  const troubles = [...incidents.flatMap((incident) => troubleIn(incident, watched, now)), ...suspicions(watched)];
  // Of two open incidents, the later is what requests meet now.
  const [worst] = troubles.toSorted((a, b) => byCondition(a, b) || (b.since ?? 0) - (a.since ?? 0));
  return {
    target,
    cause: null,
    since: null,
    knownAt: state.last?.at ?? null,
    recoveryAt: null,
    incident: null,
    failsElsewhere: !worst && incidents.some((incident) => kindOf(incident.scope) === 'model' && isFiring(incident)),
    isRefilled: state.refilledDay === providerOf(target).quotaDay(now).from,
    probesLeft: probesLeft(target, state.ledger, now),
    budget: dailyBudget(target),
    ...(worst ?? withoutTrouble(watched, now)),
  };
}
