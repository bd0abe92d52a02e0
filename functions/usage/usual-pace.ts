import { mean, sum } from '../common/numbers.ts';
import { DAY, type Period } from '../common/time.ts';
import { familyOf } from '../detection/causes.ts';
import type { Incident } from '../incidents/incident.ts';
import { HEADROOM } from '../incidents/ramp.ts';
import { providerOf } from '../providers/provider.ts';
import type { Target } from '../targets/fleet.ts';
import { requestsPerDay } from '../targets/limits.ts';
import { type Counts, hourOf } from './counts.ts';

const BUSIER = 1.25;

/** A ramp to the usual traffic would hold back a day that has more. A per-minute limit is itself a sign of one. */
function isBusierThanUsual(
  { days, minutes, asOf }: Counts,
  usual: number[],
  { diagnosis }: Incident,
  day: Period,
): boolean {
  const hour = Math.max(0, hourOf(day, asOf));
  const today = days.find(({ from }) => from === day.from)?.requests ?? [];
  const latest = [today[hour - 1] ?? 0, today[hour] ?? 0, 60 * mean(minutes.slice(-10))];
  return familyOf(diagnosis.cause) === 'minute' || Math.max(...latest) > BUSIER * (usual[hour] ?? 0);
}

/**
 * The target with its usual requests a minute at the hour of the incident's ramp, if the rest of that day can bear its
 * usual traffic. Only Google's counts will do: a ramp that ended at a lower bound would hold real traffic back.
 */
export function withUsualPace<T extends Target>(
  target: T,
  google: Counts | undefined,
  incident: Incident | null,
  now: number,
): T & { usualRpm?: number } {
  const { quotaDay } = providerOf(target);
  const at = incident?.clearedAt ?? (incident?.diagnosis.resets ? quotaDay(now).until : now);
  if (!google?.usual || now - google.asOf > DAY) return target;
  if (incident && !incident.diagnosis.resets && isBusierThanUsual(google, google.usual, incident, quotaDay(now)))
    return target;
  const day = quotaDay(at);
  const rest = google.usual.slice(hourOf(day, at));
  const used = sum(google.days.find(({ from }) => from === day.from)?.requests ?? []);
  const usualRpm = (rest[0] ?? 0) / 60;
  return usualRpm >= 1 && used + sum(rest) <= HEADROOM.day * requestsPerDay(target) ? { ...target, usualRpm } : target;
}
