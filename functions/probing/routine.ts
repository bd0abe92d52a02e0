import { clamp } from '../common/numbers.ts';
import { MINUTE, type Period } from '../common/time.ts';
import { providerOf } from '../providers/provider.ts';
import type { Target } from '../targets/fleet.ts';
import { canConfirm, dailyBudget, evenIntervalMs, type Ledger, probesLeft } from './budget.ts';
import { lateSlotIn } from './slots.ts';

/** A day's only probe goes soon after 18:00 Pacific time: late enough to find a spent quota, early enough to be of use. */
const SPARSE_OFFSET = 0.75;
const SPARSE_SHIFT_MS = 30 * MINUTE;
/** Uneven gaps make faults wait longer for a probe, so the shift changes by only a little from one probe to the next. */
const LARGEST_STEP_MS = 2.5 * MINUTE;
const LARGEST_STEP_SHARE = 0.4;
/** The share of a quiet day's probes that is held for confirmations. What they do not use is spent later that day. */
const RESERVE_SHARE = 0.03;
/** Enough to confirm one fault, held until the day is nearly over. */
const RESERVE_PROBES = 5;
/** How far, as a share of the interval, a probe moves towards its place among its siblings. */
const PULL = 0.15;

/** A number from 0 to 1 that looks random, and is the same whenever, and for whichever project of a model, it is asked. */
function chance({ model }: Target, index: number): number {
  // A cryptographic hash here would take a tenth of a simulation's time.
  const mix = (hash: number, value: number): number => Math.imul(hash ^ (hash >>> 15) ^ value, 0x2c1b3c6d);
  let hash = index;
  for (let at = 0; at < model.length; at++) hash = mix(hash, model.charCodeAt(at));
  return (mix(hash, 0) >>> 0) / 2 ** 32;
}

/**
 * How far probes are shifted at a given time. Evenly spaced probes could stay in step with a scheduled job, and always
 * or never meet it. The shift wanders over two cycles, alike for all siblings, so that they still take turns.
 */
function shiftAt(target: Target, cycleMs: number, at: number): number {
  const stepMs = Math.min(LARGEST_STEP_MS, LARGEST_STEP_SHARE * cycleMs);
  const rangeMs = 2 * cycleMs;
  const position = (at / cycleMs) * (stepMs / rangeMs);
  const [index, part] = [Math.floor(position), position % 1];
  return rangeMs * ((1 - part) * chance(target, index) + part * chance(target, index + 1));
}

function sparseSlots(target: Target, day: Period): number[] {
  const budget = dailyBudget(target);
  const gap = (day.until - day.from) / budget;
  return Array.from({ length: budget }, (_, n) => {
    const at = day.from + (n + SPARSE_OFFSET) * gap;
    return lateSlotIn(target, at + chance(target, Math.floor(at / MINUTE)) * SPARSE_SHIFT_MS);
  });
}

function nextSparseAt(target: Target, ledger: Ledger, lastAt: number, now: number): number {
  const { quotaDay } = providerOf(target);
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
  const dayEnd = providerOf(target).quotaDay(lastAt).until;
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
  const cycle = Math.round(routineIntervalMs(target) / MINUTE) * MINUTE;
  const shift = (at: number): number => (interval === MINUTE ? 0 : shiftAt(target, cycle, at));
  const ideal = lastAt + interval + shift(lastAt + interval) - shift(lastAt);
  const offset = target.phase * cycle + shift(ideal);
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

/** During a per-minute limit, probes measure its share and period, so each may fall on any minute of its interval. */
export function scattered(target: Target, at: number): number {
  return at + Math.round((chance(target, Math.floor(at / MINUTE)) - 0.5) * routineIntervalMs(target));
}
