import { clamp } from '../common/numbers.ts';
import { DAY, MINUTE } from '../common/time.ts';
import { providerOf } from '../providers/provider.ts';
import type { Target } from '../targets/fleet.ts';
import { requestsPerDay } from '../targets/limits.ts';

/** What a target's probes have cost on one quota day. */
export interface Ledger {
  day: number;
  used: number;
  /** Reset checks that were let past the budget. */
  spared: number;
  /** What the day before it used, in case a clock that was fast has turned the page early. */
  usedBefore?: number;
  /** The last minute's sends, and always the latest. */
  sentAt: number[];
}

/**
 * `routine` may use the whole budget, `confirm` only what the rest of the day can spare, and `finish` a little more, to
 * settle a strong suspicion. The other two may pass the budget.
 */
export type Allowance = 'routine' | 'confirm' | 'finish' | 'reset' | 'forced';

const MOST_PROBES_A_DAY = 1440;
const MOST_SPARED_A_DAY = 2;
/** Below this, one confirmation would take most of the day's probes. */
export const SMALLEST_CONFIRMING_BUDGET = 12;
/** The share of the day's remaining routine probes that follow-ups must leave. */
const KEPT_BACK_SHARE = { confirm: 0.5, finish: 0.25 };

export function dailyBudget(target: Target): number {
  if (!target.probe) return 0;
  if (target.probesADay !== null) return target.probesADay;
  // The epsilon keeps 29% of 100 from flooring to 28.
  return clamp(Math.floor(requestsPerDay(target) * target.probeShare + 1e-9), 1, MOST_PROBES_A_DAY);
}

/** A tenth of `rpm`. Where that is not given, known tiers allow at least a fiftieth of `rpd` a minute. */
export function minuteCap(target: Target): number {
  const rpm = target.rpm ?? Math.min(60, requestsPerDay(target) / 50);
  return Math.max(1, Math.floor(rpm / 10));
}

export function canConfirm(target: Target): boolean {
  return dailyBudget(target) >= SMALLEST_CONFIRMING_BUDGET;
}

/** The time between probes if the budget went on nothing else. */
export function evenIntervalMs(target: Target): number {
  return DAY / dailyBudget(target);
}

export function emptyLedger(): Ledger {
  return { day: 0, used: 0, spared: 0, sentAt: [] };
}

function ledgerOn(target: Target, ledger: Ledger, at: number): Ledger {
  const day = providerOf(target).quotaDay(at).from;
  // A host whose clock lags must not turn the page back and start the old day afresh.
  if (ledger.day === day || ledger.day > at) return ledger;
  // A page that starts within today is a later day's, whose time has been rewound. Both it and the one before were today.
  if (ledger.day > day) return { ...ledger, day, used: ledger.used + (ledger.usedBefore ?? 0), usedBefore: 0 };
  return { day, used: 0, spared: 0, sentAt: ledger.sentAt, usedBefore: ledger.used };
}

export function probesLeft(target: Target, ledger: Ledger, at: number): number {
  return Math.max(0, dailyBudget(target) - ledgerOn(target, ledger, at).used);
}

function isSpared(target: Target, ledger: Ledger, allowance: Allowance, at: number): boolean {
  if (allowance !== 'reset' || ledgerOn(target, ledger, at).spared >= MOST_SPARED_A_DAY) return false;
  // A tiny budget is kept for the probe late in the day, or a quota that runs out daily would be seen every other day.
  return !canConfirm(target) || probesLeft(target, ledger, at) === 0;
}

export function affords(target: Target, ledger: Ledger, allowance: Allowance, at: number): boolean {
  if (!target.probe) return false;
  if (allowance === 'forced' || isSpared(target, ledger, allowance, at)) return true;
  const left = probesLeft(target, ledger, at);
  if (allowance === 'routine' || allowance === 'reset') return left > 0;
  return (
    canConfirm(target) &&
    left >
      Math.floor((KEPT_BACK_SHARE[allowance] * (providerOf(target).quotaDay(at).until - at)) / evenIntervalMs(target))
  );
}

/** When the per-minute cap next allows a send. The window slides, which is right for fixed windows too. */
export function capLiftsAt(target: Target, ledger: Ledger): number {
  const oldest = ledger.sentAt.at(-minuteCap(target));
  return oldest === undefined ? 0 : oldest + MINUTE;
}

/** The ledger with one more request on it, or `undefined` if that request may not be sent. */
export function charge(target: Target, ledger: Ledger, allowance: Allowance, now: number): Ledger | undefined {
  if (!affords(target, ledger, allowance, now) || now < capLiftsAt(target, ledger)) return undefined;
  const today = ledgerOn(target, ledger, now);
  const account = isSpared(target, ledger, allowance, now) ? 'spared' : 'used';
  // A person's extra request comes on top, and takes nothing from the routine probes.
  return {
    ...today,
    [account]: today[account] + Number(allowance !== 'forced'),
    sentAt: [...today.sentAt.filter((at) => at > now - MINUTE), now],
  };
}

/** Undoes the charge that turned `before` into `charged`. The send still counts towards its minute. */
export function refund(target: Target, ledger: Ledger, before: Ledger, charged: Ledger): Ledger {
  if (ledger.day !== charged.day) return ledger;
  const { used, spared } = ledgerOn(target, before, charged.day);
  return { ...ledger, used: ledger.used - (charged.used - used), spared: ledger.spared - (charged.spared - spared) };
}
