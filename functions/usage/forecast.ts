import { HOUR, MINUTE } from '../common/time.ts';
import { providerOf } from '../providers/provider.ts';
import type { Target } from '../targets/fleet.ts';
import { countsSince, type Traffic } from './traffic.ts';

export interface Forecast {
  used: number;
  limit: number;
  perMinute: number;
  runsOutAt: number;
  resetsAt: number;
  /** The requests a minute that would last until the reset. */
  lastingPace: number;
}

/** A single burst is spread over this long, so that it is not taken for the pace. */
const SHORTEST_PACE_MS = 10 * MINUTE;
/** Running out this close to the reset is within the error of the forecast. */
const MARGIN_MS = 15 * MINUTE;
const NEAR_MS = 2 * HOUR;

/** Says when the daily quota will run out at the reported pace, once that is both likely and worth a message. */
export function forecast(traffic: Traffic, target: Target, now: number): Forecast | undefined {
  const [day, limit] = [providerOf(target).quotaDay(now), target.rpd];
  const used = traffic.days[day.from] ?? 0;
  if (typeof limit !== 'number' || used >= limit || traffic.warnedDay === day.from) return undefined;
  const since = Math.min(now - SHORTEST_PACE_MS, ...traffic.minutes.map(([at]) => at));
  const perMinute = countsSince(traffic, since).ok / ((now - since) / MINUTE);
  const runsOutAt = Math.round(now + ((limit - used) / perMinute) * MINUTE);
  const isLikely = used >= limit / 2 || (used >= limit / 4 && runsOutAt - now <= NEAR_MS);
  if (!isLikely || runsOutAt > day.until - MARGIN_MS) return undefined;
  return {
    used,
    limit,
    perMinute,
    runsOutAt,
    resetsAt: day.until,
    lastingPace: (limit - used) / ((day.until - now) / MINUTE),
  };
}
