import { HOUR, MINUTE, secondOfMinute, startOfMinute } from '../common/time.ts';
import { familyOf, isAboutCaller, isMonitorsOwn } from './causes.ts';
import { resetBetween } from './diagnosis.ts';
import { type FailureHistory, lastTrialAt } from './history.ts';
import { type Observation, shareCredential } from './observation.ts';
import { countsMinutes } from './sequential-test.ts';

// What each source's successes can prove. Only a success that tests the cause counts against a fault.

/** From this second on, a minute that is going to be full usually is. */
export const LATE_FROM_SECOND = 45;
/** While applications are being refused, a small probe's pass does not speak for them. */
const APPLICATION_SILENCE_MS = 5 * MINUTE;
/** The monitor's key never tests an application's, so only a long silence ends a refusal of that. */
const APPLICATION_KEY_SILENCE_MS = 2 * HOUR;
/** While Google's figures keep coming, they decide when a limit that they showed is over. */
const GOOGLE_SILENCE_MS = 15 * MINUTE;

export function speaksFor(history: FailureHistory, pass: Pick<Observation, 'source' | 'until' | 'passed'>): boolean {
  const { diagnosis, failures } = history;
  if (pass.source === 'metadataCheck') return history.seenByMetadataCheck;
  const isDaily = familyOf(diagnosis.cause) === 'daily';
  // Google's figures show whether a limit was reached, and nothing else. An idle minute says that only of a minute's.
  if (pass.source === 'cloudMonitoring')
    return diagnosis.reply.source === pass.source && (pass.passed > 0 || familyOf(diagnosis.cause) === 'minute');
  if (diagnosis.reply.source === 'cloudMonitoring') return isDaily || pass.until - failures.until >= GOOGLE_SILENCE_MS;
  if (shareCredential(pass, diagnosis.reply)) return true;
  if (pass.source === 'application') return !isMonitorsOwn(diagnosis.cause);
  const silenceMs = isAboutCaller(diagnosis.cause) ? APPLICATION_KEY_SILENCE_MS : APPLICATION_SILENCE_MS;
  return pass.until - failures.until >= silenceMs || resetBetween(diagnosis, failures.until, pass.until) !== undefined;
}

/** Where a minute is one trial, only its first telling pass counts. */
export function isNewTrial(history: FailureHistory, { source, until }: Observation): boolean {
  const family = familyOf(history.diagnosis.cause);
  if (!countsMinutes(history.diagnosis.cause)) return true;
  if (startOfMinute(until) <= lastTrialAt(history)) return false;
  if (family !== 'minute' || secondOfMinute(until) >= LATE_FROM_SECOND) return true;
  // Early in a minute the window is empty. An application that met no refusal in the minute before has shown more.
  return source === 'application' && startOfMinute(until) - MINUTE > history.failures.until;
}
