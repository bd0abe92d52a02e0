import { MINUTE } from '../common/time.ts';
import type { Mute, Posted } from '../notifications/outbox.ts';
import type { Target } from '../targets/fleet.ts';
import { YOUNG_SURGE_MS } from './forecast.ts';
import { isSpent, shareUsed, type Usage } from './usage.ts';

/** `share` is `warnAt` reached, `forecast` a quota that is expected to run out, and `passed` one that no longer is. */
export const LEVELS = ['share', 'forecast', 'passed', 'spent'] as const;
export type Level = (typeof LEVELS)[number];

/** What a target's channel has been told of one quota day. */
export interface Warning {
  day: number;
  level: Level | null;
  /** When the level last changed. */
  changedAt: number;
  message: Posted | null;
  acknowledged?: { by: string; at: number };
  mute?: Mute;
  /** The incident whose alert the message has become. */
  takenOverBy?: string;
  /** What the webhook has been told. */
  published?: Pick<Warning, 'day' | 'level' | 'changedAt'>;
  leaseUntil: number;
}

/** Further ahead, the forecast is often wrong, unless it is far over the limit. */
const HORIZON_MS = 90 * MINUTE;
const LAST_USEFUL_MS = 33 * MINUTE;
const FAR_OVER = { used: 0.6, atReset: 1.35 };
/** Running out this close to the reset is within the error of the forecast, and costs little. */
const MARGIN_MS = 20 * MINUTE;
/** The danger has passed once the day is expected to end below this share of the limit. */
const SAFE_SHARE = 0.95;
const SHORTEST_WARNING_MS = 20 * MINUTE;

export function noWarning(day = 0): Warning {
  return { day, level: null, changedAt: 0, message: null, leaseUntil: 0 };
}

export function isOpen(level: Level | null): level is 'share' | 'forecast' {
  return level === 'share' || level === 'forecast';
}

function isRunningOut({ forecast, day, used, limit, asOf }: Usage, now: number): boolean {
  if (!forecast?.runsOutAt || limit === null || forecast.runsOutAt > day.until - MARGIN_MS) return false;
  // A short batch would end by itself, so the warning waits for as long as it can and still be of use.
  if (forecast.surge && asOf - forecast.surge.since < YOUNG_SURGE_MS) return forecast.runsOutAt - now <= LAST_USEFUL_MS;
  const isFarOver =
    forecast.hasHistory && used >= FAR_OVER.used * limit && forecast.atReset >= FAR_OVER.atReset * limit;
  return isFarOver || forecast.runsOutAt - now <= HORIZON_MS;
}

/** The level that today's warning should have. `isRefused` is whether a daily limit is refusing the target's requests. */
export function nextLevel(
  { level, changedAt }: Pick<Warning, 'level' | 'changedAt'>,
  { target, usage, isRefused }: { target: Pick<Target, 'warnAt'>; usage: Usage | null; isRefused: boolean },
  now: number,
): Level | null {
  if (isRefused || (usage && isSpent(usage))) return level && 'spent';
  // Only Google can show that a spent quota has been raised.
  if (!usage?.limit || (level === 'spent' && usage.source !== 'google')) return level;
  if (isRunningOut(usage, now)) return 'forecast';
  const isSafe = !usage.hasLostGoogle && usage.forecast !== null && usage.forecast.atReset < SAFE_SHARE * usage.limit;
  if (level === 'forecast') return isSafe && now - changedAt >= SHORTEST_WARNING_MS ? 'passed' : level;
  return level ?? (target.warnAt !== null && (shareUsed(usage) ?? 0) >= target.warnAt ? 'share' : null);
}
