import { HOUR, MINUTE } from '../../functions/common/time.ts';
import { parseConfig } from '../../functions/config/parse.ts';
import { quotaDay } from '../../functions/providers/developer-api/calendar.ts';
import type { Setting } from './world.ts';

const CONFIG = `
projects:
  checkout:
    models:
      gemini-3.8-flash: { rpd: 10000, rpm: 1000, tpm: 2000000, inputTokens: 8000, fallback: gemini-3.5-flash-lite }
      gemini-3.5-flash-lite: { rpd: 10000, rpm: 1000 }
  search:
    models:
      gemini-3.8-flash: { rpd: 10000, rpm: 150 }
`;

/** The demo's story, set in the last hours of the quota day that holds `now`. */
export function badDay(now: number): Setting & { until: number } {
  const reset = quotaDay(now).until;
  const before = (hours: number): number => reset - hours * HOUR;
  const model = 'gemini-3.8-flash';
  return {
    config: parseConfig(CONFIG, 'the demo'),
    start: before(7),
    until: reset + 15 * MINUTE,
    seed: 1,
    noise: { overloaded: 0, rpm: 0 },
    faults: [
      { cause: 'rpm', project: 'search', model, from: before(6.6), until: before(6.2), fullAt: 35 },
      { cause: 'overloaded', model, from: before(5.2), until: before(4.6), share: 0.9 },
      { cause: 'rpd', project: 'checkout', model, from: before(3.4), until: reset },
    ],
  };
}
