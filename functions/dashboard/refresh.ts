import { clamp } from '../common/numbers.ts';
import { MINUTE, SECOND } from '../common/time.ts';

const MS_FOR_EACH_TARGET = 60;
export const TARGET_REFRESH_MS = MINUTE / 2;

/** Each refresh of the overview reads every target, so a large fleet's are further apart. */
export function overviewRefreshMs(targets: number): number {
  return clamp(targets * MS_FOR_EACH_TARGET, 15 * SECOND, MINUTE);
}
