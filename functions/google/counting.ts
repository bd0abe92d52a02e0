import { sum } from '../common/numbers.ts';
import type { Period } from '../common/time.ts';
import { MINUTE } from '../common/time.ts';
import { providerOf } from '../providers/provider.ts';
import type { Target } from '../targets/fleet.ts';
import type { GoogleLimits } from '../targets/limits.ts';
import {
  addTo,
  addToMinute,
  type Counts,
  dayIn,
  hourOf,
  minutesAsOf,
  noCounts,
  type UsageDay,
} from '../usage/counts.ts';
import { type Step, stepMsAt, type Window } from './figures.ts';

/** What Google has counted of one target. */
export interface GoogleCounts extends Counts {
  /** `null` until Google has had a series for it. */
  quotaName: string | null;
  /** The Cloud project and the served model that it was counted for. When either changes, counting starts again. */
  countedFor: string;
}

/** A step with its refusals taken out. */
export interface CountedStep extends Step {
  served: number;
  refused: number;
  /** The day's requests so far, this step included. */
  usedToday: number;
}

/** By then a step's refusals have arrived too. */
const SETTLED_MS = 10 * MINUTE;

export function noGoogleCounts(countedFor = ''): GoogleCounts {
  return { ...noCounts(), quotaName: null, countedFor };
}

function orUnlimited(limit: Target['rpd'] | null | undefined): number {
  return typeof limit === 'number' ? limit : Number.POSITIVE_INFINITY;
}

/** It is not documented whether `usage` includes refused requests. Whatever is over a limit must have been one. */
function servedIn(
  { requests, tokens, exceeded }: Step,
  limits: GoogleLimits | undefined,
  { minutes, used, wasUnderRpm }: { minutes: number; used: number; wasUnderRpm: boolean },
): number {
  const requestRoom = minutes * orUnlimited(wasUnderRpm ? null : limits?.rpm);
  const tokenRoom = minutes * orUnlimited(limits?.tpm);
  const byTokens =
    tokens <= tokenRoom
      ? requests
      : exceeded.tpm
        ? requests - exceeded.tpm
        : Math.floor((requests * tokenRoom) / tokens);
  return Math.max(0, Math.min(byTokens, requestRoom, orUnlimited(limits?.rpd) - used));
}

function forgetFrom(day: UsageDay, from: number): void {
  const hours = Math.max(0, hourOf(day, from));
  for (const list of [day.requests, day.inputTokens, day.refusals]) list.splice(hours);
  if (hours === 0) day.otherTiers = undefined;
  if ((day.spentAt ?? 0) >= from) day.spentAt = undefined;
}

/** Replaces all that the counts held of the window. Only limits that Google itself lists are trusted to cap them. */
export function recount(
  before: GoogleCounts,
  {
    target,
    limits,
    steps,
    window,
    asOf,
    countsRefusals,
  }: {
    countsRefusals: boolean;
    target: Target;
    limits: GoogleLimits | undefined;
    steps: Step[];
    window: Window;
    asOf: number;
  },
): { counts: GoogleCounts; counted: CountedStep[] } {
  const { quotaDay } = providerOf(target);
  const counts = { ...before, ...minutesAsOf(before, asOf, window.from), days: structuredClone(before.days), asOf };
  for (const day of counts.days) forgetFrom(day, window.from);
  // A day that has been filed is settled, and a window may hold only the end of it.
  const isOpen = ({ from, until }: Period): boolean =>
    until > before.asOf || before.days.some((day) => day.from === from);
  const counted = steps
    .filter(({ at }) => isOpen(quotaDay(at)))
    .map((step): CountedStep => {
      const { at, requests, otherTiers, exceeded } = step;
      const day = dayIn(counts, quotaDay(at).from);
      const minutes = stepMsAt(window, at) / MINUTE;
      const used = sum(day.requests) - (day.otherTiers ?? 0);
      // Where Google lists refusals and lists none, what is over today's limit was served under an earlier one.
      const wasUnderRpm = countsRefusals && at < asOf - SETTLED_MS && Object.keys(exceeded).length === 0;
      const served = servedIn(step, limits, { minutes, used, wasUnderRpm });
      const tokens =
        served < requests
          ? Math.min(Math.round((step.tokens * served) / requests), minutes * orUnlimited(limits?.tpm))
          : step.tokens;
      const refused = Math.max(requests - served, ...Object.values(exceeded));
      addTo(day.requests, hourOf(day, at), served + otherTiers);
      addTo(day.inputTokens, hourOf(day, at), tokens);
      addTo(day.refusals, hourOf(day, at), refused);
      if (otherTiers > 0) day.otherTiers = (day.otherTiers ?? 0) + otherTiers;
      if (used + served >= orUnlimited(limits?.rpd) || exceeded.rpd) day.spentAt ??= at;
      if (minutes === 1) {
        day.peakRpm = Math.max(day.peakRpm ?? 0, served + otherTiers);
        day.peakTpm = Math.max(day.peakTpm ?? 0, tokens);
        addToMinute(counts, at, served + otherTiers, tokens);
      }
      return { at, requests, otherTiers, exceeded, tokens: step.tokens, served, refused, usedToday: used + served };
    });
  // The turn of the day is what renews the usual day, also for a model that is idle.
  if (counts.quotaName !== null) dayIn(counts, quotaDay(asOf).from);
  return { counts, counted };
}
