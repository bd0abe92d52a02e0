import { nextUtcMidnight } from '../common/calendar.ts';
import { MINUTE, SECOND, startOfMinute } from '../common/time.ts';
import { familyOf, isAboutCaller, isNoisy } from '../detection/causes.ts';
import { isRunLongEnough, WAIT_FOR_OTHERS_MS } from '../detection/passes.ts';
import { isNewcomer, openIncident } from '../incidents/incident.ts';
import type { Incident, Trail, Watch } from '../incidents/model.ts';
import { OVERDUE_MS, RESET_MARGIN_MS, type Resets } from '../providers/developer-api/resets.ts';
import type { Target } from '../targets/fleet.ts';
import { type Allowance, evenIntervalMs } from './budget.ts';

/** A probe that would tell something, no earlier than `at`. */
export interface ProbeRequest {
  at: number;
  allowance: Allowance;
  /** Where in a clock minute it must fall. */
  slot: 'any' | 'late' | 'fresh';
}

const CONFIRM_GAP_MS = 5 * SECOND;
const RECOVERY_GAP_MS = 15 * SECOND;
const SECOND_OPINION_MS = 20 * SECOND;
const RESET_RETRY_MS = 15 * SECOND;
/** Often enough to notice a raised limit, and to keep the gate's evidence fresh. */
const SPENT_QUOTA_CHECK_MS = 30 * MINUTE;
/** Past this, a suspicion is left to routine probes. */
const CONFIRMING_MS = 10 * MINUTE;

/** A run of passes that another fault has held up for longer is left to routine probes. */
const INTERRUPTED_RUN_MS = MINUTE;

function nextMinute(at: number): number {
  return startOfMinute(at) + MINUTE;
}

/** A 429 that names nothing is tried at the start of minutes, where only a daily limit would still refuse. */
function needsFreshSlot(trail: Trail): boolean {
  return trail.cause === 'unknown_429' && (trail.passedAt === undefined || trail.streak.refusals >= 3);
}

function confirmation(trail: Trail): ProbeRequest[] {
  if (trail.failedAt === trail.appFailedAt || trail.seenAt - trail.failedAt > CONFIRMING_MS) return [];
  const soon = trail.seenAt + CONFIRM_GAP_MS;
  const allowance = trail.failures > 1 ? 'finish' : 'confirm';
  if (familyOf(trail.cause) === 'burst') return [{ at: soon, allowance, slot: 'any' }];
  const tested = trail.passes > 0 ? (trail.passedAt ?? 0) : trail.failedAt;
  return [{ at: Math.max(soon, nextMinute(tested)), allowance, slot: needsFreshSlot(trail) ? 'fresh' : 'late' }];
}

function resetChecks({ expected, missed }: Resets, trail: Trail): ProbeRequest[] {
  const afterCandidate = (candidate: number, retryMs: number): ProbeRequest => {
    const waited = trail.seenAt - candidate;
    if (waited < RESET_MARGIN_MS) return { at: candidate + RESET_MARGIN_MS, allowance: 'reset', slot: 'any' };
    const at = Math.min(trail.seenAt + Math.max(retryMs, 2 * waited), candidate + OVERDUE_MS);
    return { at, allowance: 'reset', slot: 'any' };
  };
  // 00:00 UTC is checked even when no hint points to it. A check that met another fault is soon repeated.
  const candidates = [...expected, nextUtcMidnight(trail.failedAt - RESET_MARGIN_MS)];
  const checks = candidates.map((candidate) => afterCandidate(candidate, CONFIRM_GAP_MS));
  if (missed !== null) checks.push(afterCandidate(missed, RESET_RETRY_MS));
  return checks.filter(({ at }) => at > trail.seenAt);
}

function recoveryRun(watch: Watch, incident: Incident, trail: Trail, targetId: string): ProbeRequest[] {
  const { run } = watch;
  const family = familyOf(incident.cause);
  const passedAt = trail.passedAt ?? 0;
  const hasPassed = passedAt > trail.failedAt && trail.seenAt - passedAt <= INTERRUPTED_RUN_MS;
  // An application's own reports show when its trouble ends.
  if (!hasPassed || (!run && trail.appFailedAt === trail.failedAt) || (run && run.leader !== targetId)) return [];
  if (family === 'burst' && run) {
    const at = isRunLongEnough(watch, incident) ? run.since + WAIT_FOR_OTHERS_MS : 0;
    return [{ at: Math.max(at, trail.seenAt + RECOVERY_GAP_MS), allowance: 'confirm', slot: 'any' }];
  }
  if ((family !== 'minute' && family !== 'spend') || isRunLongEnough(watch, incident)) return [];
  const at = Math.max(trail.seenAt + CONFIRM_GAP_MS, run ? nextMinute(run.lastAt) : 0);
  return [{ at, allowance: 'confirm', slot: 'late' }];
}

/** An application may have used another project's key, and the gate would then stop all the others. */
function secondOpinion({ cause, relapses }: Incident, { source, since }: Trail, lastSentAt: number): ProbeRequest[] {
  const isUnchecked =
    source === 'app' && relapses === 0 && lastSentAt <= since && !isNoisy(cause) && !isAboutCaller(cause);
  return isUnchecked ? [{ at: since + SECOND_OPINION_MS, allowance: 'confirm', slot: 'any' }] : [];
}

/** A per-minute refusal that no longer names the daily quota suggests that it is back. */
function afterRival({ rival, seenAt }: Trail): ProbeRequest[] {
  return rival ? [{ at: nextMinute(seenAt), allowance: 'confirm', slot: 'fresh' }] : [];
}

/** The probes that a watch wants of one target, besides the routine ones. */
export function followUps(watch: Watch, targetId: string, lastSentAt: number): ProbeRequest[] {
  const trail = watch.trails[targetId];
  if (!trail) return [];
  const incident = openIncident(watch);
  if (!incident || (isNewcomer(incident, targetId) && trail.failures === 1 && trail.seenAt === trail.failedAt))
    return confirmation(trail);
  const opinion = secondOpinion(incident, trail, lastSentAt);
  if (incident.resets) return [...opinion, ...afterRival(trail), ...resetChecks(incident.resets, trail)];
  return trail.maskedBy ? [] : [...opinion, ...recoveryRun(watch, incident, trail, targetId)];
}

/** The routine probe as the target's own incident reshapes it: rare while a daily quota is gone. */
export function routineUnder(
  watch: Watch | undefined,
  target: Target,
  routine: ProbeRequest,
  lastSentAt: number,
): ProbeRequest {
  const incident = watch && openIncident(watch);
  const trail = watch?.trails[target.id];
  if (!incident || !trail) return routine;
  const slot = needsFreshSlot(trail) ? 'fresh' : 'late';
  // Once a reset has come with no word on the quota, as under another fault, there is no more reason for silence.
  const mayHaveReset = (incident.resets?.expected[0] ?? Number.POSITIVE_INFINITY) <= trail.seenAt;
  if (familyOf(incident.cause) !== 'daily' || mayHaveReset) return { ...routine, slot };
  const lastAt = Math.max(lastSentAt, trail.failedAt);
  return {
    ...routine,
    at: Math.max(routine.at, lastAt + Math.max(SPENT_QUOTA_CHECK_MS - MINUTE, evenIntervalMs(target))),
    slot,
  };
}
