import { nextUtcMidnight, quotaDay } from '../common/calendar.ts';
import { HOUR, MINUTE } from '../common/time.ts';
import { addNotice, lastSpan } from '../incidents/incident.ts';
import type { Incident, Reason, Trail } from '../incidents/model.ts';
import { firstResets } from '../providers/developer-api/resets.ts';
import type { Cause } from './causes.ts';
import type { Failure } from './observation.ts';

// What a 429 that names nothing must be, from how it behaves.

const FRESH_REFUSALS = 2;
/** A limit that has let requests through needs a long unbroken streak to be taken for a daily one. */
const STREAK_AFTER_PASSES = 12;
const JUST_BEFORE_MS = 10 * MINUTE;
const LONGEST_SHORT_TERM_MS = 2 * HOUR;

export function isBare(incident: Incident): boolean {
  return incident.fault.cause === 'unknown_429';
}

function conclude(incident: Incident, cause: Cause, reason: Reason): void {
  if (incident.reason === reason && incident.cause === cause) return;
  addNotice(incident, 'cause', incident.cause);
  Object.assign(incident, { cause, reason, basis: cause === 'unknown_429' ? 'unknown' : 'inferred' });
  // The fault has not changed, only our name for it.
  lastSpan(incident).cause = cause;
}

export function inferFromRefusal(incident: Incident, trail: Trail, refusal: Failure): void {
  const { since, refusals, fresh } = trail.streak;
  const hasPassed = trail.passedAt !== undefined;
  const looksDaily = fresh >= FRESH_REFUSALS && (!hasPassed || refusals >= STREAK_AFTER_PASSES);
  if (looksDaily && refusal.at - since >= HOUR) conclude(incident, 'rpd', 'an_hour');
  else if (hasPassed)
    conclude(incident, 'short_term', incident.reason === 'passed_before_reset' ? incident.reason : 'passes_between');
  else if (looksDaily) conclude(incident, 'unknown_429', 'fresh_minutes');
  const mayBeDaily = incident.reason === 'an_hour' || incident.reason === 'fresh_minutes';
  incident.resets = mayBeDaily ? (incident.resets ?? firstResets(refusal)) : null;
}

/** A pass while a daily limit was suspected either comes at a reset and bears that out, or corrects it. */
export function inferFromPass(incident: Incident, trail: Trail, at: number): void {
  if (!incident.resets) return;
  const { expected, missed } = incident.resets;
  // Nothing points to 00:00 UTC here, so a pass after it bears out only what was likely already.
  const utcMidnight = nextUtcMidnight(trail.failedAt);
  const isTelling = incident.cause === 'rpd' || utcMidnight - trail.failedAt <= JUST_BEFORE_MS;
  const upcoming = [quotaDay(trail.failedAt).until, ...(isTelling ? [utcMidnight] : []), ...expected];
  const reset = missed ?? upcoming.find((candidate) => candidate <= at);
  if (reset === undefined) {
    conclude(
      incident,
      at - trail.streak.since > LONGEST_SHORT_TERM_MS ? 'unknown_429' : 'short_term',
      'passed_before_reset',
    );
    incident.resets = null;
  } else if (incident.cause !== 'rpd' || reset !== expected[0]) {
    conclude(incident, 'rpd', 'cleared_at_reset');
    incident.clearedAt = reset;
  }
}
