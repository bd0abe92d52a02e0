import { MINUTE, SECOND, secondOfMinute, startOfMinute } from '../common/time.ts';
import { familyOf } from '../detection/causes.ts';
import { isFailing } from '../detection/history.ts';
import { LATE_FROM_SECOND } from '../detection/proof.ts';
import { FRESH_UNTIL_SECOND } from '../detection/unnamed-429.ts';
import { providerOf } from '../providers/provider.ts';
import { longestWatchedGapMs } from '../report/tally.ts';
import type { WatchedTarget } from '../targets/state.ts';
import { lastSentAt } from '../targets/state.ts';
import { affords, canConfirm, capLiftsAt, evenIntervalMs } from './budget.ts';
import { followUps, needsFreshSlot, type ProbeRequest } from './follow-up.ts';
import { nextRoutineAt, scattered } from './routine.ts';
import { freshSlotFrom, lateSlotFrom, lateSlotIn } from './slots.ts';

export const METADATA_CHECK_MS = 15 * MINUTE;
/** Leaves room for a late queue and a second check, so that a dead key is never more than 15 minutes from its alert. */
const METADATA_SLACK_MS = 30 * SECOND;
const KEYLESS_RETRY_MS = 2 * MINUTE;
/** Often enough to notice a raised limit, and to keep the gate's evidence fresh. */
const SPENT_QUOTA_CHECK_MS = 29 * MINUTE;
const OLDEST_CROSS_CHECK_MS = 2 * MINUTE;

function routineProbe({ target, state }: WatchedTarget, now: number): ProbeRequest {
  const sentAt = state.ledger.sentAt.at(-1);
  const failing = state.detector.histories.filter(isFailing);
  // While a daily quota is gone, probes are rare until the time of its reset has come.
  const spentAt = failing.flatMap(({ diagnosis: { cause, resets }, failures, passes }) => {
    const isSpent =
      familyOf(cause) === 'daily' &&
      passes.count === 0 &&
      (resets?.expected[0] ?? Number.POSITIVE_INFINITY) > (sentAt ?? 0);
    return isSpent ? Math.max(sentAt ?? 0, failures.from) : [];
  });
  const rarely = spentAt.map((at) => at + Math.max(SPENT_QUOTA_CHECK_MS, evenIntervalMs(target)));
  // On a day that is running out, they are as rare as still counts as watching.
  if (now < (state.scarceUntil ?? 0)) rarely.push(startOfMinute((sentAt ?? 0) + longestWatchedGapMs(target) - MINUTE));
  const slot = sentAt === undefined && failing.length === 0 ? 'any' : failing.some(needsFreshSlot) ? 'fresh' : 'late';
  const planned = nextRoutineAt(target, state.ledger, now);
  const isMeasuring =
    canConfirm(target) &&
    failing.some(({ diagnosis }) => diagnosis.basis === 'stated' && familyOf(diagnosis.cause) === 'minute');
  const at = isMeasuring
    ? Math.max(lateSlotIn(target, scattered(target, planned)), (sentAt ?? 0) + MINUTE / 2)
    : planned;
  return { source: 'probe', at: Math.max(at, ...rarely), allowance: 'routine', slot };
}

function inSlot({ target, state }: WatchedTarget, { slot, at: earliest }: ProbeRequest, now: number): number {
  const from = (time: number): number => (slot === 'late' ? lateSlotFrom(target, time) : freshSlotFrom(time));
  const allowedAt = Math.max(earliest, capLiftsAt(target, state.ledger));
  if (slot === 'any') return allowedAt;
  const at = from(allowedAt);
  const stillFits =
    slot === 'late' ? secondOfMinute(now) >= LATE_FROM_SECOND : secondOfMinute(now) < FRESH_UNTIL_SECOND;
  // A job that ran late waits for the slot in the next minute, but only once: the queue may always be this late.
  return at >= now || stillFits || now - at >= MINUTE ? at : from(now);
}

/** Every request that the target wants and can afford, each at its time, the most useful first. */
export function plannedRequests(watched: WatchedTarget, now: number): ProbeRequest[] {
  const { target, state } = watched;
  const { ledger, metadataChecks, detector } = state;
  const idleAt = Math.max(
    (ledger.sentAt.at(-1) ?? 0) + METADATA_CHECK_MS,
    metadataChecks.at + METADATA_CHECK_MS - METADATA_SLACK_MS,
  );
  const wanted: ProbeRequest[] = [
    ...detector.histories.flatMap((history) => followUps(watched, history)),
    ...(target.probe ? [routineProbe(watched, now)] : []),
    { source: 'metadataCheck', at: idleAt, allowance: 'routine', slot: 'any' },
  ];
  return wanted.flatMap((request) => {
    if (request.source === 'metadataCheck') return request;
    const at = inSlot(watched, request, now);
    if (affords(target, ledger, request.allowance, Math.max(at, now))) return { ...request, at };
    const tomorrow = lateSlotFrom(target, providerOf(target).quotaDay(Math.max(at, now)).until);
    return request.allowance === 'routine' ? { ...request, at: tomorrow } : [];
  });
}

/** The next request that the target should send, which is due if its time is not after `now`. */
export function nextRequest(watched: WatchedTarget, now: number): ProbeRequest {
  const { keyless, at } = watched.state.metadataChecks;
  const first = plannedRequests(watched, now).reduce((best, request) =>
    Math.max(request.at, now) < Math.max(best.at, now) ? request : best,
  );
  // Nothing can be sent without a key, so it is only looked for again now and then.
  return keyless ? { source: 'metadataCheck', at: at + KEYLESS_RETRY_MS, allowance: 'routine', slot: 'any' } : first;
}

/** The request to send because a review asked for one at `askedAt`, if any is worth it. */
export function crossCheck({ target, state }: WatchedTarget, askedAt: number, now: number): ProbeRequest | undefined {
  const failing = state.detector.histories.filter(isFailing);
  const request = { at: now, allowance: 'confirm', slot: 'any' } as const;
  if (lastSentAt(state) >= askedAt || now - askedAt > OLDEST_CROSS_CHECK_MS) return undefined;
  if (failing.some(({ seenByMetadataCheck }) => seenByMetadataCheck)) return { ...request, source: 'metadataCheck' };
  const isAllowed = affords(target, state.ledger, 'confirm', now) && now >= capLiftsAt(target, state.ledger);
  return isAllowed ? { ...request, source: 'probe' } : undefined;
}
