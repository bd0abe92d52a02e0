import { sum } from '../common/numbers.ts';
import { iso } from '../common/time.ts';
import { inputTokensToday, runsOutAt, type Usage } from '../usage/usage.ts';
import type { Target } from './fleet.ts';
import type { Overview } from './overview.ts';
import { hasStopped, isBlind } from './overview.ts';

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
    inputTokensToday: inputTokensToday(usage),
    refusalsToday: usage && sum(usage.today.refusals),
  };
}

/** What `status --json` prints, and `/v1/status` answers. */
export function statusJson(overview: Overview): object[] {
  return overview.statuses.map((status) => ({
    project: status.target.project,
    model: status.target.model,
    location: status.target.location,
    state: status.condition,
    cause: status.cause,
    blind: isBlind(status),
    since: iso(status.since),
    knownAt: iso(status.knownAt),
    recoveryAt: iso(status.recoveryAt),
    probesLeft: status.probesLeft,
    budget: status.budget,
    mutedUntil: iso(status.mute?.until ?? null),
    warned: status.isWarned,
    monitorRunning: !hasStopped(overview),
    ...usageJson(status.target, status.usage),
  }));
}
