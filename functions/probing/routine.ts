import { quotaDay } from '../common/calendar.ts';
import { clamp } from '../common/numbers.ts';
import { MINUTE, type Period } from '../common/time.ts';
import type { Target } from '../targets/fleet.ts';
import { canConfirm, dailyBudget, evenIntervalMs, type Ledger, probesLeft } from './budget.ts';
import { lateSlotIn } from './slots.ts';

/** A day's only probe goes at 18:00 Pacific time: late enough to find a spent quota, early enough to be of use. */
const SPARSE_OFFSET = 0.75;
/** The share of a quiet day's probes that is held for confirmations. What they do not use is spent later that day. */
const RESERVE_SHARE = 0.03;
/** Enough to confirm one fault, held until the day is nearly over. */
const RESERVE_PROBES = 8;
/** How far, as a share of the interval, a probe moves towards its place among its siblings. */
const PULL = 0.15;

function sparseSlots(target: Target, day: Period): number[] {
  const budget = dailyBudget(target);
  const gap = (day.until - day.from) / budget;
  return Array.from({ length: budget }, (_, n) => lateSlotIn(target, day.from + (n + SPARSE_OFFSET) * gap));
}

function nextSparseAt(target: Target, ledger: Ledger, lastAt: number, now: number): number {
  const today = quotaDay(now);
  const left = probesLeft(target, ledger, now);
  const notBefore = lastAt + evenIntervalMs(target) / 8;
  // With fewer probes than slots left, the late slots are the ones to keep.
  const slots = [
    ...(left > 0 ? sparseSlots(target, today).slice(-left) : []),
    ...sparseSlots(target, quotaDay(today.until)),
  ];
  return slots.find((slot) => slot > notBefore) as number;
}

/** The interval at which a healthy target is probed. */
export function routineIntervalMs(target: Target): number {
  const even = evenIntervalMs(target);
  if (!canConfirm(target)) return even;
  return Math.max(MINUTE, even / (1 - RESERVE_SHARE));
}

function nextDenseAt(target: Target, ledger: Ledger, lastAt: number): number {
  const dayEnd = quotaDay(lastAt).until;
  const even = evenIntervalMs(target);
  const slotsLeft = (dayEnd - lastAt) / even;
  const left = probesLeft(target, ledger, lastAt);
  const reserve = Math.min(RESERVE_PROBES, dailyBudget(target) / 10, 0.6 * slotsLeft, left / 3);
  const spendable = left - RESERVE_SHARE * slotsLeft - reserve;
  // One interval more than there are probes: the last reaches into tomorrow's budget.
  const interval = clamp(
    (dayEnd - lastAt) / (Math.max(0, spendable) + 0.5),
    Math.max(MINUTE, even / 2),
    Math.max(even, dayEnd - lastAt),
  );
  const ideal = lastAt + interval;
  const cycle = Math.round(routineIntervalMs(target) / MINUTE) * MINUTE;
  const offset = target.phase * cycle;
  // Siblings that all probe every minute have no turns to take.
  const place = cycle === MINUTE ? ideal : Math.round((ideal - offset) / cycle) * cycle + offset;
  const pull = Math.max(PULL * interval, MINUTE / 2);
  const slot = lateSlotIn(target, Math.max(lastAt + MINUTE / 2, clamp(place, ideal - pull, ideal + pull) - MINUTE / 3));
  return probesLeft(target, ledger, slot) > 0 ? slot : lateSlotIn(target, dayEnd);
}

/** When the next routine probe falls, spreading what is left of the budget over what is left of the day. */
export function nextRoutineAt(target: Target, ledger: Ledger, now: number): number {
  const lastAt = ledger.sentAt.at(-1);
  if (lastAt === undefined) return now;
  return canConfirm(target) ? nextDenseAt(target, ledger, lastAt) : nextSparseAt(target, ledger, lastAt, now);
}
