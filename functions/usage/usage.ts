import { sum } from '../common/numbers.ts';
import { MINUTE, type Period, SECOND, startOfMinute } from '../common/time.ts';
import { providerOf } from '../providers/provider.ts';
import type { Target } from '../targets/fleet.ts';
import { type Counts, emptyDay, largerOf, minutesAsOf, type UsageDay, type UsageSource } from './counts.ts';
import { type Forecast, forecastOf } from './forecast.ts';

/** A target's use of its quota today, from the best source that it has. */
export interface Usage {
  /** Applications' figures are a lower bound. */
  source: UsageSource;
  /** Google counted the start of the day and then stopped, so traffic that nobody reports has dropped out of sight. */
  hasLostGoogle: boolean;
  asOf: number;
  day: Period;
  today: UsageDay;
  requests: number;
  /** The part of `requests` that counts against `limit`, which is less after a change of tier. */
  used: number;
  /** `null` where it is unlimited or not known. */
  limit: number | null;
  /** `null` where the figures are too old for one. */
  forecast: Forecast | null;
  /** The last hour and the usual day, from which the forecast is made. */
  recent: Counts | null;
}

/** Google's figures are never under three minutes old, and a calm project's are read every four. */
export const FRESH_USAGE_MS = 15 * MINUTE;
/** Clients hold their counts back for this long. */
const REPORTING_DELAY_MS = 30 * SECOND;

function figuresOf(
  { google, applications }: Partial<Record<UsageSource, Counts>>,
  day: Period,
  now: number,
): Pick<Usage, 'source' | 'asOf' | 'today' | 'recent'> | null {
  const [counted, reported] = [google, applications].map((counts) =>
    counts?.days.find(({ from }) => from === day.from),
  );
  const isFresh = google !== undefined && now - google.asOf < FRESH_USAGE_MS;
  if (google && (isFresh || (google.asOf > day.from && (!reported || (applications?.asOf ?? 0) <= google.asOf)))) {
    const today = { ...(counted ?? emptyDay(day.from)), services: reported?.services };
    return { source: 'google', asOf: google.asOf, today, recent: isFresh ? google : null };
  }
  if (!applications || !reported) return null;
  // Silence from applications is a pace of nothing.
  const until = startOfMinute(now - REPORTING_DELAY_MS);
  const usual = applications.usual ?? google?.usual ?? null;
  const recent = { asOf: until, days: [], ...minutesAsOf(applications, until), usual };
  return { source: 'applications', asOf: applications.asOf, today: largerOf(counted ?? reported, reported), recent };
}

/** `null` where nothing has counted the target's requests today, which is not the same as none. */
export function usageOf(target: Target, counts: Partial<Record<UsageSource, Counts>>, now: number): Usage | null {
  const day = providerOf(target).quotaDay(now);
  const figures = figuresOf(counts, day, now);
  if (!figures) return null;
  const { recent, ...known } = figures;
  const requests = sum(known.today.requests);
  const used = requests - (known.today.otherTiers ?? 0);
  const limit = typeof target.rpd === 'number' ? target.rpd : null;
  const forecast = recent && forecastOf({ ...recent, day, hours: known.today.requests, used, limit });
  const hasLostGoogle = known.source === 'applications' && (counts.google?.asOf ?? 0) > day.from;
  return { ...known, hasLostGoogle, day, requests, used, limit, forecast, recent };
}

export function shareUsed({ used, limit }: Usage): number | null {
  return limit === null ? null : used / limit;
}

export function isSpent({ used, limit }: Usage): boolean {
  return limit !== null && used >= limit;
}

/** When the quota is expected to run out, if that is before the reset and still to come. */
export function runsOutAt(usage: Usage | null): number | null {
  return usage?.forecast?.runsOutAt ?? null;
}

/** Those that will run out soonest first, then the fullest. */
export function byRisk({ usage: a }: { usage: Usage | null }, { usage: b }: { usage: Usage | null }): number {
  const share = (usage: Usage | null): number => (usage && shareUsed(usage)) ?? -1;
  const outAt = (usage: Usage | null): number =>
    share(usage) >= 1 ? 0 : (runsOutAt(usage) ?? Number.MAX_SAFE_INTEGER);
  return outAt(a) - outAt(b) || share(b) - share(a);
}

/** `null` where requests were counted but not their tokens, as when applications leave those out. */
export function inputTokensToday(usage: Usage | null): number | null {
  const tokens = sum(usage?.today.inputTokens ?? []);
  return tokens > 0 || usage?.requests === 0 ? tokens : null;
}
