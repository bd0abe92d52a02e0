import { clamp } from '../common/numbers.ts';
import { MINUTE, SECOND, startOfMinute } from '../common/time.ts';
import { isAboutCaller, isNoisy, isSeenByMetadataCheck } from '../detection/causes.ts';
import {
  type FailureHistory,
  isFailing,
  isMasked,
  lastTrialAt,
  passRate,
  REMEMBERED_MS,
  testedBy,
} from '../detection/history.ts';
import { isFromMonitor } from '../detection/observation.ts';
import { speaksFor } from '../detection/proof.ts';
import { countsMinutes } from '../detection/sequential-test.ts';
import { providerOf } from '../providers/provider.ts';
import { OVERDUE_MS, RESET_MARGIN_MS, type Resets } from '../providers/resets.ts';
import type { Target } from '../targets/fleet.ts';
import type { WatchedTarget } from '../targets/state.ts';
import { lastSentAt } from '../targets/state.ts';
import { type Allowance, affords, dailyBudget } from './budget.ts';

/** A request that would tell something, no earlier than `at`. */
export interface ProbeRequest {
  source: 'probe' | 'metadataCheck';
  at: number;
  allowance: Allowance;
  /** Where in a clock minute it must fall. */
  slot: 'any' | 'late' | 'fresh';
}

/** Errors are confirmed over some seconds, so that one hiccup is not enough. */
export const CONFIRM_GAP_MS = { noisy: 4 * SECOND, other: SECOND };
const RECOVERY_GAP_MS = 8 * SECOND;
const SECOND_OPINION_MS = 20 * SECOND;
const RESET_RETRY_MS = { expected: 5 * SECOND, missed: 15 * SECOND };
/** Someone may be mending the key right now. */
const METADATA_WHILE_REFUSED_MS = 5 * MINUTE;
/** A run of passes is hurried along once the fault would give it with less than this chance. */
const PROMISING_RUN = 0.4;

const MOST_PASSES_FOLLOWED = 12;

/** The passes in a row after which a suspicion is left to routine probes. After one failure, a small budget stops sooner. */
export function passesFollowed(target: Target, failures: number): number {
  return failures > 1 ? MOST_PASSES_FOLLOWED : clamp(Math.floor(dailyBudget(target) / 40), 2, MOST_PASSES_FOLLOWED);
}

/** A 429 that names nothing is tried at the start of minutes, where only a daily limit would still refuse. */
export function needsFreshSlot({ diagnosis, streak }: FailureHistory): boolean {
  return diagnosis.reply.cause === 'unknown_429' && (!streak.followsPass || streak.refusals >= 3);
}

/** The next trial of a history, `gapMs` after the last request or, where a minute is one trial, in the next minute. */
function nextTrial(history: FailureHistory, earliest: number, allowance: Allowance): ProbeRequest {
  const source = testedBy(history);
  if (!countsMinutes(history.diagnosis.cause)) return { source, at: earliest, allowance, slot: 'any' };
  const at = Math.max(earliest, startOfMinute(lastTrialAt(history)) + MINUTE);
  return { source, at, allowance, slot: needsFreshSlot(history) ? 'fresh' : 'late' };
}

function confirmation(target: Target, history: FailureHistory, sentAt: number): ProbeRequest[] {
  const { score, diagnosis, failures, passes } = history;
  if (
    score === 0 ||
    !isFromMonitor(diagnosis.reply) ||
    passes.count >= passesFollowed(target, failures.count) ||
    sentAt - failures.until > REMEMBERED_MS
  )
    return [];
  const gapMs = CONFIRM_GAP_MS[isNoisy(diagnosis.cause) ? 'noisy' : 'other'];
  return [nextTrial(history, sentAt + gapMs, failures.count > 1 ? 'finish' : 'confirm')];
}

function recoveryRun(history: FailureHistory, sentAt: number): ProbeRequest[] {
  const source = testedBy(history);
  const isPromising =
    passRate(history) ** history.passes.count <= PROMISING_RUN &&
    speaksFor(history, { source, until: sentAt, passed: 1 });
  if (isPromising) return [nextTrial(history, sentAt + RECOVERY_GAP_MS, 'confirm')];
  return source === 'probe'
    ? []
    : [{ source, at: sentAt + METADATA_WHILE_REFUSED_MS, allowance: 'confirm', slot: 'any' }];
}

/** Just after each time at which the quota may come back, and again at growing gaps if that settles nothing. */
function resetChecks(
  { diagnosis, failures }: FailureHistory,
  { expected, missed }: Resets,
  sentAt: number,
): ProbeRequest[] {
  const after = (reset: number, retryMs: number): number =>
    sentAt < reset + RESET_MARGIN_MS
      ? reset + RESET_MARGIN_MS
      : Math.min(sentAt + Math.max(retryMs, 2 * (sentAt - reset)), reset + OVERDUE_MS);
  const unannounced = providerOf(diagnosis.reply).unannouncedReset(failures.until - RESET_MARGIN_MS);
  return [
    ...[...expected, unannounced].map((reset) => after(reset, RESET_RETRY_MS.expected)),
    ...(missed === null ? [] : [after(missed, RESET_RETRY_MS.missed)]),
  ].flatMap((at): ProbeRequest[] => (at > sentAt ? [{ source: 'probe', at, allowance: 'reset', slot: 'any' }] : []));
}

/** One request from another source, where the source that met the fault may mislead or cannot look again. */
function secondOpinion({ target, state }: WatchedTarget, history: FailureHistory): ProbeRequest[] {
  const { reply } = history.diagnosis;
  const [allowance, slot, since] = ['confirm', 'any', history.confirmed?.at ?? 0] as const;
  // An application may have used another project's key, and the gate would then stop all the others.
  if (reply.source === 'application') {
    const isUnchecked =
      !isNoisy(reply.cause) && !isAboutCaller(reply.cause) && (state.ledger.sentAt.at(-1) ?? 0) <= since;
    return isUnchecked ? [{ source: 'probe', at: since + SECOND_OPINION_MS, allowance, slot }] : [];
  }
  // If a metadata check meets the fault too, it can watch for the end at no cost.
  const isUnchecked =
    isSeenByMetadataCheck(reply.cause) &&
    !history.seenByMetadataCheck &&
    state.metadataChecks.at <= history.failures.until;
  const probesCannotTell = isMasked(history) || !affords(target, state.ledger, 'confirm', history.failures.until);
  return isUnchecked && probesCannotTell
    ? [{ source: 'metadataCheck', at: history.failures.until + SECOND, allowance, slot }]
    : [];
}

/** The requests that one history wants besides the routine probes. Each is timed from the last one sent. */
export function followUps(watched: WatchedTarget, history: FailureHistory): ProbeRequest[] {
  const { ledger, metadataChecks } = watched.state;
  const probedAt = ledger.sentAt.at(-1) ?? 0;
  const sentAt = lastSentAt(watched.state);
  const { resets } = history.diagnosis;
  const isTestable = !isMasked(history);
  if (!isFailing(history)) return isTestable ? confirmation(watched.target, history, sentAt) : [];
  return [
    ...secondOpinion(watched, history),
    ...(resets ? resetChecks(history, resets, probedAt) : []),
    ...(isTestable ? recoveryRun(history, history.seenByMetadataCheck ? metadataChecks.at : sentAt) : []),
  ];
}
