import { sum } from '../common/numbers.ts';
import { MINUTE } from '../common/time.ts';
import { counted, number } from '../common/words.ts';
import type { Basis } from '../detection/causes.ts';
import { familyOf } from '../detection/causes.ts';
import type { Observation } from '../detection/observation.ts';
import { providerOf } from '../providers/provider.ts';
import { plainVerdict } from '../providers/replies/classify.ts';
import type { WatchedTarget } from '../targets/state.ts';
import type { CountedStep, GoogleCounts } from './counting.ts';
import type { QuotaKind } from './quotas.ts';

// Turns each of Google's latest minutes into an observation: a limit was reached in it, or none was.

interface Reached {
  cause: QuotaKind;
  basis: Basis;
  limit: number | null;
  words: string;
  isConclusive: boolean;
}

/** Older minutes would raise alarms about what is long over. */
const JUDGED_MINUTES = 15;
/** One minute confirms a limit if it refused this many requests, and this share of them. */
const CONCLUSIVE = { refused: 5, share: 0.1 };
/** Below this, traffic often equals a limit by chance. */
const SMALLEST_TELLING_RPM = 10;
/** Fewer in a minute may be only the monitor's probes, which have been judged already. */
const FEWEST_TELLING_REQUESTS = 10;
/** With no room for one more request, this share of the token limit is a suspicion, and the second a certainty. */
const TOKENS_FULL = { likely: 0.75, certain: 0.9 };

function refusalsIn({ refused }: CountedStep): string {
  return refused > 0 ? `, and ${counted(refused, 'request')} refused` : '';
}

function dailyLimit(
  { target, state }: WatchedTarget,
  step: CountedStep,
  spentAt: number | undefined,
): Reached | undefined {
  const { exceeded, usedToday } = step;
  const limit = typeof state.google?.rpd === 'number' ? state.google.rpd : null;
  const tier = target.tier === 'free' ? ' on the free tier' : '';
  const stated = { basis: 'stated', isConclusive: true } as const;
  if (exceeded.tpd)
    return { ...stated, cause: 'tpd', limit: null, words: `The day’s tokens${tier} were used up${refusalsIn(step)}.` };
  // A request that has passed since shows that the count is wrong, or that the limit has been raised.
  const isSpent = spentAt !== undefined && step.at >= spentAt && (state.lastOkAt ?? 0) <= spentAt + MINUTE;
  const words = `${counted(usedToday, 'request')} served today${tier}${refusalsIn(step)}.`;
  return exceeded.rpd || (isSpent && usedToday >= (limit ?? 0)) ? { ...stated, cause: 'rpd', limit, words } : undefined;
}

/** `countsRefusals` is whether Google has been seen to write its `exceeded` series, so that their absence means something. */
function minuteLimit(
  { state: { google } }: WatchedTarget,
  step: CountedStep,
  countsRefusals: boolean,
): Reached | undefined {
  const { requests, tokens, served, refused, exceeded } = step;
  const [rpm, tpm] = [google?.rpm ?? null, google?.tpm ?? null];
  const reached = (cause: 'rpm' | 'tpm', basis: Basis, isConclusive: boolean): Reached => ({
    cause,
    basis,
    isConclusive,
    limit: cause === 'rpm' ? rpm : tpm,
    words: `${cause === 'rpm' ? counted(served, 'request') : `${number(Math.min(tokens, tpm ?? tokens))} input tokens`} served in one minute${refusalsIn(step)}.`,
  });
  const isHeavy = refused >= Math.max(CONCLUSIVE.refused, CONCLUSIVE.share * (served + refused));
  if ((exceeded.tpm ?? 0) > (exceeded.rpm ?? 0)) return reached('tpm', 'stated', isHeavy);
  if (exceeded.rpm) return reached('rpm', 'stated', isHeavy);
  const isOverTokens = tpm !== null && tokens > tpm && (rpm === null || tokens / tpm > requests / rpm);
  if (isOverTokens || (rpm !== null && requests > rpm)) return reached(isOverTokens ? 'tpm' : 'rpm', 'stated', isHeavy);
  if (countsRefusals || requests === 0) return undefined;
  if (requests === rpm) return reached('rpm', 'inferred', rpm >= SMALLEST_TELLING_RPM);
  // One large request says nothing of a second.
  const isFull = requests > 1 && tpm !== null && tokens >= TOKENS_FULL.likely * tpm && tokens + tokens / requests > tpm;
  return isFull ? reached('tpm', 'inferred', tokens >= TOKENS_FULL.certain * tpm) : undefined;
}

/** The largest share of any limit, if all are known. */
function usedShareOf(
  { target, state }: WatchedTarget,
  { requests, tokens, usedToday }: CountedStep,
): number | undefined {
  const shares = (
    [
      ['rpd', usedToday],
      ['rpm', requests],
      ['tpm', tokens],
    ] as const
  ).map(([kind, used]) => {
    const limit = target[kind];
    if (typeof limit === 'number') return used / limit;
    return limit === 'unlimited' || state.google?.[kind] === null ? 0 : Number.NaN;
  });
  const share = Math.ceil(100 * Math.max(...shares)) / 100;
  return Number.isNaN(share) ? undefined : share;
}

/** On Vertex AI, the share of a busy minute's requests that got a 429. A fixed quota gives those too, and names itself to a probe. */
function capacityObservations({ target, state }: WatchedTarget, steps: CountedStep[]): Observation[] {
  if (
    target.api === 'embed' ||
    state.detector.histories.some(({ diagnosis }) => familyOf(diagnosis.cause) === 'minute')
  )
    return [];
  return steps
    .filter(({ served, refused }) => served + refused >= FEWEST_TELLING_REQUESTS)
    .map(({ at: from, served: passed, refused: failed }) => {
      const [source, until] = ['cloudMonitoring', from + MINUTE - 1] as const;
      const verdict = plainVerdict(
        'shared_capacity',
        `${number(failed)} of ${counted(passed + failed, 'request')} in one minute got a 429.`,
      );
      const refusal = {
        ...verdict,
        cause: 'shared_capacity',
        provider: target.provider,
        target: target.id,
        source,
        at: until,
        status: null,
      } as const;
      return { source, from, until, passed, failed, refusal: failed > 0 ? refusal : null };
    });
}

export function observationsOf(
  watched: WatchedTarget,
  counts: GoogleCounts,
  steps: CountedStep[],
  countsRefusals: boolean,
): Observation[] {
  const { target } = watched;
  if (counts.quotaName === null) return [];
  const recent = steps.filter(({ at }) => at >= counts.asOf - JUDGED_MINUTES * MINUTE);
  if (target.provider === 'vertex')
    return capacityObservations(
      watched,
      recent.filter(({ at }) => at < counts.asOf),
    );
  return Array.from({ length: JUDGED_MINUTES }, (_, index): Observation => {
    const from = counts.asOf - (JUDGED_MINUTES - index) * MINUTE;
    const { from: dayStart, until: dayEnd } = providerOf(target).quotaDay(from);
    const day = counts.days.find((one) => one.from === dayStart);
    const later = sum(recent.flatMap(({ at, served }) => (at > from && at < dayEnd ? served : [])));
    const usedToday = sum(day?.requests ?? []) - (day?.otherTiers ?? 0) - later;
    const idle = { at: from, requests: 0, tokens: 0, otherTiers: 0, exceeded: {}, served: 0, refused: 0, usedToday };
    const step = recent.find(({ at }) => at === from) ?? idle;
    const [source, until] = ['cloudMonitoring', from + MINUTE - 1] as const;
    const reached = dailyLimit(watched, step, day?.spentAt) ?? minuteLimit(watched, step, countsRefusals);
    if (!reached)
      return {
        source,
        from,
        until,
        passed: step.served,
        failed: 0,
        refusal: null,
        usedShare: usedShareOf(watched, step),
      };
    const { cause, basis, limit, words, isConclusive } = reached;
    const origin = {
      provider: target.provider,
      target: target.id,
      source,
      at: until,
      status: null,
    };
    // Google counts every request, so a minute that reached a limit is a failed trial however many others passed.
    return {
      source,
      from,
      until,
      passed: 0,
      failed: 1,
      isConclusive,
      refusal: { ...plainVerdict(cause, words), ...origin, cause, basis, limit },
    };
  });
}
