import { clamp, sum } from '../../common/numbers.ts';
import { MINUTE } from '../../common/time.ts';
import { counted, duration, listed, number, pace, percent, sentences, usedShare } from '../../common/words.ts';
import { KEYS_DELAY_MS } from '../../google/project.ts';
import { code, when } from '../../slack/text.ts';
import { topUsers } from '../../usage/counts.ts';
import type { Quota } from '../../usage/quota.ts';
import { FRESH_USAGE_MS, isSpent, shareUsed, type Usage } from '../../usage/usage.ts';

// The sentences about a quota that a warning, an alert and the commands share.

const BAR_CELLS = 10;
const MOST_USERS = 3;

/** "█████████░ 94%". The last cell fills only when the quota is gone. */
export function usageBar(usage: Usage): string {
  const share = shareUsed(usage);
  const atLeast = usage.source === 'applications' && 'at least';
  if (share === null) return sentences(atLeast, `${counted(usage.requests, 'request')} today`);
  const full = clamp(Math.round(BAR_CELLS * share), 0, share < 1 ? BAR_CELLS - 1 : BAR_CELLS);
  return sentences('█'.repeat(full) + '░'.repeat(BAR_CELLS - full), atLeast, usedShare(share));
}

export function usedLine(usage: Usage): string {
  const { used, limit, requests } = usage;
  if (limit === null) return `${usageBar(usage)}.`;
  const before = requests > used && `Another ${number(requests - used)} were served before its tier changed.`;
  return sentences(
    `${usageBar(usage)} of today’s quota is used: ${number(used)} of ${counted(limit, 'request')}.`,
    before,
  );
}

/** A few words, for a line that has others. */
export function briefForecast(usage: Usage, zone: string, now: number): string | undefined {
  const { forecast, recent, limit, asOf } = usage;
  if (!recent) return `as of ${duration(now - asOf)} ago`;
  if (!forecast || limit === null || isSpent(usage)) return undefined;
  if (forecast.runsOutAt) return `*runs out at about ${when(forecast.runsOutAt, zone, '{time}')}*`;
  if (forecast.surge?.runsOutAt)
    return `runs out at about ${when(forecast.surge.runsOutAt, zone, '{time}')} if this surge goes on`;
  return `heading for ${usage.source === 'applications' ? 'at least ' : ''}${percent(forecast.atReset / limit)}`;
}

export function forecastLine(usage: Usage, zone: string): string | undefined {
  const { forecast, limit, day } = usage;
  const reset = when(day.until, zone);
  if (isSpent(usage)) return `It comes back at the reset, ${reset}.`;
  if (!forecast || limit === null) return undefined;
  const { runsOutAt, surge, perMinute, atReset } = forecast;
  const outlook = runsOutAt
    ? `*It is expected to run out at about ${when(runsOutAt, zone, '{time}')}*, ${duration(day.until - runsOutAt)} before the reset.`
    : `It is expected to reach ${usage.source === 'applications' ? 'at least ' : ''}${percent(atReset / limit)} by the reset, ${reset}.`;
  return sentences(
    outlook,
    surge &&
      `Traffic has been above the usual since ${when(surge.since, zone, '{time}')}, and is now ${pace(perMinute)}.`,
    !runsOutAt && surge?.runsOutAt
      ? `If that goes on, it runs out at about ${when(surge.runsOutAt, zone, '{time}')}.`
      : null,
  );
}

export function lastingPaceLine({ limit, used, day, asOf, forecast }: Usage): string | undefined {
  if (limit === null || used >= limit || !forecast) return undefined;
  return `*${pace((limit - used) / ((day.until - Math.max(asOf, day.from)) / MINUTE))}* would last until the reset.`;
}

export function peakLine({ target: { rpm, tpm }, usage }: Quota): string | undefined {
  const { peakRpm, peakTpm } = usage?.today ?? {};
  const of = (peak: number, limit: number | null): string => number(peak) + (limit ? ` of ${number(limit)}` : '');
  return peakRpm
    ? `Today’s busiest minutes had ${of(peakRpm, rpm)} requests and ${of(peakTpm ?? 0, tpm)} input tokens.`
    : undefined;
}

export function usersLines({ usage, keyUse }: Quota, zone: string): string[] {
  const names = (counts: Record<string, number> | undefined): string =>
    listed(topUsers([counts ?? {}], MOST_USERS).map(([name, count]) => `${code(name)} (${number(count)})`));
  const [services, keys] = [names(usage?.today.services), names(usage ? keyUse?.days[usage.day.from] : undefined)];
  const attributed = sum(Object.values((usage && keyUse?.days[usage.day.from]) ?? {}));
  const gap = usage && attributed < usage.requests / 2 && 'Most of today’s requests are not yet counted to any key.';
  const keysAsOf = when((keyUse?.readAt ?? 0) - KEYS_DELAY_MS, zone, '{time}');
  return [
    services && `*Who is using it:* ${services}, by their own reports.`,
    keys &&
      sentences(
        `*Busiest keys today:* ${keys}. That is for all the project’s models, and Google counts keys up to 30 minutes late: it may lack requests after ${keysAsOf}.`,
        gap,
      ),
  ].filter(Boolean);
}

export function sourceLine(
  { usage, problem, target }: Pick<Quota, 'usage' | 'problem' | 'target'>,
  zone: string,
  now: number,
): string {
  const why = problem && `Google’s figures cannot be read now: ${code(problem.detail)}`;
  if (!usage) {
    const reason = target.cloudProject
      ? 'Google has no figures for this model. It has had no recent traffic, or its key belongs to another Cloud project.'
      : 'To see it, give the project a `cloudProject` in the config, or have applications report their calls.';
    return why ?? reason;
  }
  const asOf = when(usage.asOf, zone, '{time}');
  if (usage.source === 'applications')
    return sentences(
      `From applications’ reports up to ${asOf}. That is a lower bound: calls that nobody reports are not counted.`,
      why,
    );
  const isOld = now - usage.asOf >= FRESH_USAGE_MS;
  return sentences(
    `From Google’s figures up to ${asOf}${isOld ? ', which is too long ago for a forecast' : ''}.`,
    usage.forecast?.hasHistory === false && 'With no past days to go by, the forecast follows the last few hours.',
    why,
  );
}
