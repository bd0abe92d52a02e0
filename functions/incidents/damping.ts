import { HOUR, MINUTE } from '../common/time.ts';
import { familyOf } from '../detection/causes.ts';
import { resetBetween } from '../detection/diagnosis.ts';
import { failingSince, type Incident, lastSpan } from './incident.ts';

// How a fault that comes and goes is kept to one incident and a few messages.

const FIRST_HOLD_MS = 30 * MINUTE;
const LONGEST_HOLD_MS = 4 * HOUR;
/** A per-minute limit that is younger than this may be one run of a job that comes round every quarter of an hour. */
const SHORTEST_MINUTE_FAULT_MS = 20 * MINUTE;
export const RELAPSE_WINDOW_MS = 30 * MINUTE;
/** Probes miss most returns of a fault this brief, so the next one that they meet may be hours later. */
const BRIEF_MS = 5 * MINUTE;
export const FLAPPING_WINDOW_MS = 3 * HOUR;

/** When an incident that has cleared may be called recovered. */
export function holdUntil(incident: Incident, clearedAt: number): number {
  const { relapses, diagnosis, ending } = incident;
  if (ending === 'removed' || resetBetween(diagnosis, diagnosis.reply.at, clearedAt) !== undefined) return clearedAt;
  if (relapses > 0) return clearedAt + Math.min(LONGEST_HOLD_MS, FIRST_HOLD_MS * 2 ** (relapses - 1));
  return familyOf(diagnosis.cause) === 'minute' ? failingSince(incident) + SHORTEST_MINUTE_FAULT_MS : clearedAt;
}

/** Until when a fault that returns after the recovery reopens the same thread. */
export function reopensUntil(incident: Incident, endedAt: number): number {
  const isBrief = (lastSpan(incident).until ?? endedAt) - failingSince(incident) < BRIEF_MS;
  return endedAt + (isBrief || incident.relapses > 0 || incident.recurs ? FLAPPING_WINDOW_MS : RELAPSE_WINDOW_MS);
}
