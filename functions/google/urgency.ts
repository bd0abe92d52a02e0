import { HOUR, MINUTE } from '../common/time.ts';
import { familyOf } from '../detection/causes.ts';
import type { WatchedTarget } from '../targets/state.ts';
import type { Usage } from '../usage/usage.ts';
import type { CountedStep, GoogleCounts } from './counting.ts';

const NEAR_MINUTE_LIMIT = 0.7;
const RECENT_MS = 5 * MINUTE;
const RUNS_OUT_SOON_MS = 3 * HOUR;

/** Whether a minute's delay in reading the target's figures could delay a warning or an alert. */
export function isBusy(
  { target, state }: WatchedTarget,
  { counts, counted }: { counts: GoogleCounts; counted: CountedStep[] },
  usage: Usage | null,
  now: number,
): boolean {
  const { rpm, tpm } = target;
  const isNearLimit = ({ at, served, tokens }: CountedStep): boolean =>
    at >= counts.asOf - RECENT_MS &&
    served > 0 &&
    Math.max(rpm ? served / rpm : 0, tpm ? tokens / tpm : 0) >= NEAR_MINUTE_LIMIT;
  const isRefused = state.detector.histories.some(
    ({ diagnosis, failures }) =>
      (familyOf(diagnosis.cause) === 'minute' || diagnosis.reply.source === 'cloudMonitoring') &&
      !diagnosis.resets &&
      diagnosis.inference !== 'below_limits' &&
      now - failures.until < 2 * RECENT_MS,
  );
  const runsOutAt = usage?.forecast?.surge?.runsOutAt ?? usage?.forecast?.runsOutAt ?? Number.POSITIVE_INFINITY;
  const isJustSpent = counts.asOf - (usage?.today.spentAt ?? 0) <= RECENT_MS;
  return isRefused || isJustSpent || runsOutAt - now < RUNS_OUT_SOON_MS || counted.some(isNearLimit);
}
