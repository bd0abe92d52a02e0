import { sum } from '../../functions/common/numbers.ts';
import { iso } from '../../functions/common/time.ts';
import type { Target } from '../../functions/targets/fleet.ts';
import { runsOutAt, type Usage } from '../../functions/usage/usage.ts';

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
