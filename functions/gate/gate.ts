import { clamp } from '../common/numbers.ts';
import { MINUTE, startOfMinute } from '../common/time.ts';
import { type Cause, familyOf, needsPerson } from '../detection/causes.ts';
import { lastSpan, RELAPSE_WINDOW_MS, recoveryAt } from '../incidents/incident.ts';
import type { Incident, Trail, Watch } from '../incidents/model.ts';
import { planRamp, STEP_SHARES, stepAt } from '../incidents/ramp.ts';
import { nextProbeAt } from '../probing/schedule.ts';
import { coversAll, type Target } from '../targets/fleet.ts';
import type { TargetState } from '../targets/state.ts';
import { countsSince, type Traffic } from '../usage/traffic.ts';

export interface Gate {
  state: 'open' | 'paused' | 'ramping';
  cause: Cause | null;
  retryAt: number | null;
  /** For all clients together; `null` for no limit. A paused gate has 0, or 1 to let a request through as the probe. */
  maxRpm: number | null;
}

interface Situation {
  target: Target;
  state: TargetState;
  watches: Watch[];
  traffic: Traffic;
  now: number;
}

const OPEN: Gate = { state: 'open', cause: null, retryAt: null, maxRpm: null };
const FRESH_EVIDENCE_MS = 35 * MINUTE;
/** Traffic grows while more than a quarter of it is served, and shrinks otherwise. */
const RATE_PER_SUCCESS = 4;
const SLOWEST_RPM = 4;

/** A fault of the monitor's own key, address or request says nothing about an application's. */
function bearsOnApplications(cause: Cause): boolean {
  if (cause === 'unreachable') return false;
  return !needsPerson(cause) || cause === 'billing' || cause === 'spend_cap' || cause === 'no_quota';
}

function followingSuccesses({ traffic, now }: Situation, rates: number[] | null): number | null {
  const { ok, refused } = countsSince(traffic, startOfMinute(now) - MINUTE);
  if (ok + refused === 0) return rates?.[0] ?? null;
  const perMinute = ok / ((now - startOfMinute(now) + MINUTE) / MINUTE);
  // The less is served, the faster it shrinks.
  const factor = RATE_PER_SUCCESS * Math.min(1, (RATE_PER_SUCCESS * ok) / (ok + refused));
  return clamp(Math.round(factor * perMinute), SLOWEST_RPM, rates?.at(-1) ?? Number.POSITIVE_INFINITY);
}

function whileFailing(situation: Situation, incident: Incident, trail: Trail, rates: number[] | null): Gate {
  const { target, state, watches, now } = situation;
  const { cause } = incident;
  if (now - trail.failedAt >= FRESH_EVIDENCE_MS) return OPEN;
  const slowed: Gate = { state: 'ramping', cause, retryAt: null, maxRpm: rates?.[0] ?? null };
  // A 429 that names nothing may not depend on the rate at all, and pausing for each would be the outage.
  const isUnnamed = familyOf(cause) === 'minute' && incident.basis !== 'stated';
  if (familyOf(cause) === 'burst' || isUnnamed) return { ...slowed, maxRpm: followingSuccesses(situation, rates) };
  if (familyOf(cause) === 'minute') {
    const windowEnd = startOfMinute(trail.failedAt) + MINUTE;
    return now < windowEnd ? { state: 'paused', cause, retryAt: windowEnd, maxRpm: 0 } : slowed;
  }
  // It is passing again, and only other models or further passes are awaited.
  if (trail.passes > 0) return slowed;
  // Only applications meet it while probes pass, so it is probably one worker's key.
  if (trail.source === 'app' && state.probed?.cause === 'ok' && state.probed.at > trail.since) return slowed;
  const isBlind =
    state.free.keyless || (state.probed && state.probed.cause !== 'ok' && !bearsOnApplications(state.probed.cause));
  const monitorWillLook = !isBlind && nextProbeAt(target, state, watches, now) < trail.failedAt + FRESH_EVIDENCE_MS;
  const expected = recoveryAt(incident);
  if (!monitorWillLook && incident.resets && expected !== null && expected <= now) return slowed;
  const retryAt = expected !== null && expected > now ? expected : null;
  return { state: 'paused', cause, retryAt, maxRpm: monitorWillLook && incident.basis === 'stated' ? 0 : 1 };
}

function gateFor(situation: Situation, { incident, trails, scope }: Watch): Gate {
  const { target, now } = situation;
  if (!incident || incident.removed || !bearsOnApplications(incident.cause)) return OPEN;
  const { cause, endedAt, relapses } = incident;
  const { rates } = planRamp(target, cause, relapses);
  const trail =
    trails[target.id] ??
    (coversAll(scope) ? Object.values(trails).toSorted((a, b) => b.failedAt - a.failedAt)[0] : undefined);
  if (endedAt === null) return trail ? whileFailing(situation, incident, trail, rates) : OPEN;
  if (!coversAll(scope) && !lastSpan(incident).targets.includes(target.id)) return OPEN;
  // The backlog that caused a per-minute limit would cause it again, so there the ceiling is held for longer.
  const holdsCeiling = familyOf(cause) === 'minute' && now - endedAt < RELAPSE_WINDOW_MS;
  const step = stepAt(endedAt, now) ?? (holdsCeiling ? STEP_SHARES.length - 1 : undefined);
  return step === undefined ? OPEN : { state: 'ramping', cause, retryAt: null, maxRpm: rates?.[step] ?? null };
}

/** The strictest of what the target's incidents ask of applications. */
export function gateOf(situation: Situation): Gate {
  const order = ['paused', 'ramping', 'open'];
  const rate = ({ maxRpm }: Gate): number => maxRpm ?? Number.MAX_SAFE_INTEGER;
  const gates = situation.watches.map((watch) => gateFor(situation, watch));
  return gates.toSorted((a, b) => order.indexOf(a.state) - order.indexOf(b.state) || rate(a) - rate(b))[0] ?? OPEN;
}
