import { quotaDay } from '../common/calendar.ts';
import { MINUTE, SECOND, secondOfMinute } from '../common/time.ts';
import { isSeenByMetadataCheck, needsPerson } from '../detection/causes.ts';
import { FRESH_UNTIL_SECOND } from '../detection/failures.ts';
import { LATE_FROM_SECOND } from '../detection/passes.ts';
import { openIncident } from '../incidents/incident.ts';
import type { Watch } from '../incidents/model.ts';
import { scopeOf, type Target } from '../targets/fleet.ts';
import type { TargetState } from '../targets/state.ts';
import { type Allowance, affords, capLiftsAt } from './budget.ts';
import { followUps, type ProbeRequest, routineUnder } from './follow-up.ts';
import { nextRoutineAt } from './routine.ts';
import { freshSlotFrom, lateSlotFrom } from './slots.ts';

export type Step = { kind: 'probe'; at: number; allowance: Allowance; asked?: boolean } | { kind: 'free'; at: number };

export const METADATA_CHECK_MS = 15 * MINUTE;
const FREE_RETRY_MS = MINUTE;
const KEYLESS_RETRY_MS = 2 * MINUTE;
/** Someone may be mending the key right now. */
const FREE_WHILE_REFUSED_MS = 5 * MINUTE;
/** Leaves room for a late queue, so that two checks are never over 15 minutes apart. */
const FREE_SLACK_MS = 30 * SECOND;

function inSlot(target: Target, slot: ProbeRequest['slot'], earliest: number): number {
  if (slot === 'any') return earliest;
  return slot === 'late' ? lateSlotFrom(target, earliest) : freshSlotFrom(earliest);
}

function timed(target: Target, state: TargetState, wish: ProbeRequest, now: number): number {
  const at = inSlot(target, wish.slot, Math.max(wish.at, capLiftsAt(target, state.ledger)));
  if (at >= now || wish.slot === 'any') return at;
  const second = secondOfMinute(now);
  const stillFits = wish.slot === 'late' ? second >= LATE_FROM_SECOND : second < FRESH_UNTIL_SECOND;
  // A job that ran late waits for the slot in the next minute, but only once: the queue may always be this late.
  return stillFits || now - at >= MINUTE ? at : inSlot(target, wish.slot, now);
}

function probeSteps(target: Target, state: TargetState, watches: Watch[], now: number): Step[] {
  if (!target.probe) return [];
  const { ledger } = state;
  const lastSentAt = ledger.sentAt.at(-1);
  const own = watches.find(({ scope }) => scope === scopeOf(target, 'target'));
  const routine: ProbeRequest = {
    at: nextRoutineAt(target, ledger, now),
    allowance: 'watch',
    slot: lastSentAt ? 'late' : 'any',
  };
  const wishes = [
    ...watches.flatMap((watch) => followUps(watch, target.id, lastSentAt ?? 0)),
    routineUnder(own, target, routine, lastSentAt ?? 0),
  ];
  return wishes.flatMap((wish): Step[] => {
    const { allowance } = wish;
    const at = timed(target, state, wish, now);
    if (affords(target, ledger, allowance, Math.max(at, now))) return [{ kind: 'probe', at, allowance }];
    const tomorrow = lateSlotFrom(target, quotaDay(Math.max(at, now)).until);
    return allowance === 'watch' ? [{ kind: 'probe', at: tomorrow, allowance }] : [];
  });
}

/** Whether the target is failing in a way that a free check can see the end of. */
function isWatchedFree(watches: Watch[], targetId: string): boolean {
  return watches.some((watch) => openIncident(watch)?.freeSaw && watch.trails[targetId]?.passes === 0);
}

/** With no probe left, a mended key would go unseen until tomorrow, unless a free check meets the refusal too. */
function corroborateAt(watches: Watch[], targetId: string, checkedAt: number): number[] {
  return watches.flatMap(({ trails, incident }) => {
    const trail = trails[targetId];
    const isCheckable = trail?.lone && !incident?.freeSaw && isSeenByMetadataCheck(trail.cause);
    return isCheckable && checkedAt <= trail.since ? trail.seenAt + SECOND : [];
  });
}

function freeStep(target: Target, state: TargetState, watches: Watch[]): Step {
  const { at, retry } = state.free;
  const isRefused = isWatchedFree(watches, target.id);
  const gap = retry ? FREE_RETRY_MS : isRefused ? FREE_WHILE_REFUSED_MS : METADATA_CHECK_MS - FREE_SLACK_MS;
  const afterProbe = (state.ledger.sentAt.at(-1) ?? Number.NEGATIVE_INFINITY) + (isRefused ? gap : METADATA_CHECK_MS);
  return { kind: 'free', at: Math.min(Math.max(afterProbe, at + gap), ...corroborateAt(watches, target.id, at)) };
}

/** The next request that the target should send, which is due if its time is not after `now`. */
export function nextStep(target: Target, state: TargetState, watches: Watch[], now: number): Step {
  // Probes fall due but cannot be sent, so the key is looked for again now and then.
  const notBefore = state.free.keyless ? state.free.at + KEYLESS_RETRY_MS : 0;
  const steps = [...probeSteps(target, state, watches, now), freeStep(target, state, watches)].map((step) => {
    return step.at < notBefore ? { ...step, at: notBefore } : step;
  });
  // Among steps that are all due, the first listed wins: a follow-up over a routine probe, and that over a free check.
  return steps.reduce((best, step) => (Math.max(step.at, now) < Math.max(best.at, now) ? step : best));
}

/** The request to send because another target's outcome asked for one at `askedAt`, if any is worth it. */
export function askedStep(
  target: Target,
  state: TargetState,
  watches: Watch[],
  askedAt: number,
  now: number,
): Step | undefined {
  const lastAt = Math.max(state.ledger.sentAt.at(-1) ?? 0, state.last?.at ?? 0);
  const incidents = watches.flatMap((watch) => openIncident(watch) ?? []);
  if (lastAt >= askedAt || now - askedAt > 2 * MINUTE || incidents.some(({ resets }) => resets)) return undefined;
  if (isWatchedFree(watches, target.id)) return state.free.at < askedAt ? { kind: 'free', at: now } : undefined;
  // Ending an incident that needs a person is worth even a small budget's probe.
  const allowance = incidents.some(({ cause }) => needsPerson(cause)) ? 'watch' : 'confirm';
  const allowed = affords(target, state.ledger, allowance, now) && now >= capLiftsAt(target, state.ledger);
  return allowed ? { kind: 'probe', at: now, allowance, asked: true } : undefined;
}

export function nextProbeAt(target: Target, state: TargetState, watches: Watch[], now: number): number {
  return Math.min(...probeSteps(target, state, watches, now).map(({ at }) => at));
}
