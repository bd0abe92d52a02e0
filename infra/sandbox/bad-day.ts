import { DAY, HOUR, MINUTE } from '../../functions/common/time.ts';
import { parseConfig } from '../../functions/config/parse.ts';
import { quotaDay } from '../../functions/providers/developer-api/calendar.ts';
import type { Setting } from './world.ts';

const CONFIG = `
projects:
  checkout:
    cloudProject: checkout-123456
    models:
      gemini-3.8-flash: { rpd: 10000, rpm: 1000, tpm: 2000000, fallback: gemini-3.5-flash-lite }
      gemini-3.5-flash-lite: { rpd: 10000, rpm: 1000 }
  search:
    models:
      gemini-3.8-flash: { rpd: 10000, rpm: 150 }
`;

/** Requests a minute, for three hours each. */
const USUAL_DAY = [4, 2, 3, 6, 7, 6, 5, 4];

/** The demo's story, set in the last hours of the quota day that holds `now`. */
export function badDay(now: number): Setting & { until: number; worstAt: number } {
  const reset = quotaDay(now).until;
  const before = (hours: number): number => reset - hours * HOUR;
  const model = 'gemini-3.8-flash';
  const flow = { project: 'checkout', model, stepMinutes: 180, inputTokens: 8000, reported: false };
  return {
    config: parseConfig(CONFIG, 'the demo'),
    start: before(4.5),
    until: reset + 15 * MINUTE,
    worstAt: before(1.2),
    seed: 1,
    noise: { overloaded: 0, rpm: 0 },
    traffic: [
      { ...flow, key: 'web', from: reset - 15 * DAY, until: reset + HOUR, perMinute: USUAL_DAY },
      {
        ...flow,
        model: 'gemini-3.5-flash-lite',
        key: 'web',
        from: reset - 15 * DAY,
        until: reset + HOUR,
        perMinute: USUAL_DAY,
      },
      { ...flow, key: 'nightly-backfill', from: before(4.4), until: before(2.9), perMinute: [50], reported: true },
    ],
    faults: [
      { cause: 'rpm', project: 'search', model, from: before(2.5), until: before(2.1), fullAt: 35 },
      { cause: 'overloaded', project: 'search', model, from: before(1.5), until: before(0.9), share: 0.9 },
    ],
  };
}
