import { sum } from '../common/numbers.ts';
import { iso } from '../common/time.ts';
import { runsOutAt, type Usage } from '../usage/usage.ts';
import type { Target } from './fleet.ts';
import type { Overview } from './overview.ts';

/** The fields that `usage` and `status` both print. */
export function usageJson({ rpd }: Target, usage: Usage | null): object {
  return {
    requestsToday: usage?.requests ?? null,
    rpd: typeof rpd === 'number' ? rpd : null,
    unlimited: rpd === 'unlimited',
    runsOutAt: iso(runsOutAt(usage)),
    source: usage?.source ?? null,
    asOf: iso(usage?.asOf ?? null),
    expectedAtReset: usage?.forecast?.atReset ?? null,
    inputTokensToday: usage && sum(usage.today.inputTokens),
    refusalsToday: usage && sum(usage.today.refusals),
  };
}

/** What `status --json` prints, and `/v1/status` answers. */
export function statusJson({ statuses }: Overview): object[] {
  return statuses.map(({ target, condition, cause, since, knownAt, recoveryAt, mute, probesLeft, budget, usage }) => ({
    project: target.project,
    model: target.model,
    location: target.location,
    state: condition,
    cause,
    since: iso(since),
    knownAt: iso(knownAt),
    recoveryAt: iso(recoveryAt),
    probesLeft,
    budget,
    mutedUntil: iso(mute?.until ?? null),
    ...usageJson(target, usage),
  }));
}
