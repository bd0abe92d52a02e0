import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach } from 'vitest';
import { nextUtcMidnight } from '../../functions/common/calendar.ts';
import { MINUTE, SECOND } from '../../functions/common/time.ts';
import { quotaDay } from '../../functions/providers/developer-api/calendar.ts';

// Tests on the real clock would meet the daily reset, or the probe that looks for an unannounced one at midnight UTC.

const LONGEST_TEST_MS = MINUTE;
const SETTLED_AFTER_MS = { pacific: 3 * MINUTE, utc: 15 * SECOND };

beforeEach(async () => {
  const now = Date.now();
  const { pacific, utc } = SETTLED_AFTER_MS;
  for (const [midnight, settledMs] of [
    [quotaDay(now - pacific).until, pacific],
    [nextUtcMidnight(now - utc), utc],
  ])
    if (midnight - now < LONGEST_TEST_MS) await sleep(midnight + settledMs - now);
}, 5 * MINUTE);
