import { familyOf, isAboutCaller } from '../detection/causes.ts';
import { type FailureHistory, isFailing, isMasked, isSameFault, isSuspected, passRate } from '../detection/history.ts';
import { isFromMonitor, scopeFor, shareCredential } from '../detection/observation.ts';
import { patternOf } from '../detection/pattern.ts';
import { affords, canConfirm } from '../probing/budget.ts';
import type { Scope, Target } from '../targets/fleet.ts';
import type { WatchedTarget } from '../targets/state.ts';

/** One target's history of a fault that belongs to the scope under review. */
export interface Member extends WatchedTarget {
  history: FailureHistory;
}

export function membersOf(scope: Scope, targets: WatchedTarget[]): Member[] {
  return targets.flatMap(({ target, state }) =>
    state.detector.histories
      .filter(({ diagnosis: { reply } }) => scopeFor(target, reply) === scope)
      // With its probes turned off, a target could never show that it has recovered.
      .filter(
        ({ diagnosis, seenByMetadataCheck }) =>
          target.probe || seenByMetadataCheck || diagnosis.reply.source !== 'probe',
      )
      .map((history) => ({ target, state, history })),
  );
}

/** A fault that refused everything has now let a trial through. */
function isRecovering(history: FailureHistory): boolean {
  return isFailing(history) && history.passes.count > 0 && passRate(history) === 0;
}

/** A suspicion that is worth a review: it has failed twice, or its own target cannot follow it up. */
export function isNotable({ target, history }: { target: Target; history: FailureHistory }): boolean {
  return isSuspected(history) && (history.failures.count > 1 || !canConfirm(target));
}

/** The scopes whose review would see something new after a target's histories have changed. */
export function changedScopes(target: Target, before: FailureHistory[], after: FailureHistory[]): Scope[] {
  const seenIn = (histories: FailureHistory[]): Map<string, Scope> =>
    new Map(
      histories
        .filter((history) => history.confirmed || isNotable({ target, history }))
        .map((history) => {
          const { cause, inference, resets, reply } = history.diagnosis;
          const course = isFailing(history) && [
            inference,
            resets,
            patternOf([history.trials]),
            isRecovering(history),
            isMasked(history),
          ];
          return [JSON.stringify([cause, history.confirmed, course]), scopeFor(target, reply)];
        }),
    );
  const [was, is] = [seenIn(before), seenIn(after)];
  return [...was, ...is].flatMap(([facts, scope]) => (was.has(facts) && is.has(facts) ? [] : scope));
}

function canFollowUp({ target, state, history }: Member, now: number): boolean {
  return !isMasked(history) && (history.seenByMetadataCheck || affords(target, state.ledger, 'confirm', now));
}

/**
 * Once one target has proved that a shared fault is over, another needs only to agree. One that cannot be tested is
 * taken to, or the incident would stay open and the next outage would get no alert.
 */
export function recoveredWithOthers(members: Member[], now: number): (Member & { until: number })[] {
  const ended = members.filter(({ history }) => history.confirmed?.end);
  return members.flatMap((member) => {
    const { history } = member;
    if (!isFailing(history) || (canFollowUp(member, now) && !isRecovering(history))) return [];
    const ends = ended
      .filter((other) => isSameFault(other.history, history))
      .map((other) => other.history.confirmed?.end?.until ?? 0);
    const until = Math.max(0, ...ends);
    return until > history.failures.until ? { ...member, until: history.passes.from || until } : [];
  });
}

function earliest(a: Member, b: Member): number {
  return (a.history.confirmed?.at ?? 0) - (b.history.confirmed?.at ?? 0);
}

/** The member whose diagnosis heads the alert: of the newest kind of fault, the one that met it first. */
export function leadOf(members: Member[]): Member {
  const replies = members.map(({ history }) => history.diagnosis.reply);
  const faults = replies.filter(({ cause }) => !isAboutCaller(cause));
  const candidates = members.filter(({ history: { diagnosis } }) => {
    // One caller's bad key does not displace a fault of the whole project that another caller meets.
    const isOthersKey =
      isAboutCaller(diagnosis.cause) && faults.some((reply) => !shareCredential(reply, diagnosis.reply));
    return (
      !isOthersKey && (diagnosis.reply.cause !== 'unknown_429' || replies.every(({ cause }) => cause === 'unknown_429'))
    );
  });
  const inOrder = candidates.toSorted(earliest);
  const familyOfMember = ({ history }: Member): string => familyOf(history.diagnosis.cause);
  const newest = [...new Set(inOrder.map(familyOfMember))].at(-1);
  const same = inOrder.filter((member) => familyOfMember(member) === newest);
  // Probes go on while applications are paused, so the monitor's own history stays the more current.
  return same.find(({ history }) => isFromMonitor(history.diagnosis.reply)) ?? (same[0] as Member);
}
