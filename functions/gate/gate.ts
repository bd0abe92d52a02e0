import { clamp } from '../common/numbers.ts';
import { HOUR, MINUTE, startOfMinute } from '../common/time.ts';
import { type Cause, familyOf, isMonitorsOwn, isNoisy, isSeenByMetadataCheck } from '../detection/causes.ts';
import type { Diagnosis } from '../detection/diagnosis.ts';
import { recoveryAt } from '../detection/diagnosis.ts';
import { type FailureHistory, isFailing } from '../detection/history.ts';
import { RELAPSE_WINDOW_MS } from '../incidents/damping.ts';
import { type Incident, latestTargetsOf } from '../incidents/incident.ts';
import { membersOf } from '../incidents/members.ts';
import { HEADROOM, planRamp, stepAt } from '../incidents/ramp.ts';
import { plannedRequests } from '../probing/schedule.ts';
import { providerOf } from '../providers/provider.ts';
import { coversAll } from '../targets/fleet.ts';
import type { WatchedTarget } from '../targets/state.ts';
import type { Counts } from '../usage/counts.ts';
import { countsSince, type Traffic } from '../usage/traffic.ts';
import { usageOf } from '../usage/usage.ts';
import { withUsualPace } from '../usage/usual-pace.ts';

export interface Gate {
  state: 'open' | 'paused' | 'ramping';
  cause: Cause | null;
  retryAt: number | null;
  /** For all clients together; `null` for no limit. A paused gate has 0, or 1 to let a request through as the probe. */
  maxRpm: number | null;
}

interface Situation extends WatchedTarget {
  incidents: Incident[];
  /** The other targets on which those of the incidents that cover a whole project were seen. */
  witnesses: WatchedTarget[];
  traffic: Traffic;
  google: Counts | undefined;
  now: number;
}

const OPEN: Gate = { state: 'open', cause: null, retryAt: null, maxRpm: null };
const FRESH_EVIDENCE_MS = 35 * MINUTE;
/** Traffic grows while more than a quarter of it is served, and shrinks otherwise. */
const RATE_PER_SUCCESS = 4;
const SLOWEST_RPM = 4;
const PRESSING_SHARE = 0.7;
const LONGEST_BACKLOG_MS = 2 * HOUR;
/** On the day after a spent quota, the share of it that may be used unpaced: at first, and after some hours. */
const UNPACED = { first: 0.2, last: 0.8, afterMs: 8 * HOUR };

/** A fault of one key, address or request says nothing about other callers, and pacing would not mend it. */
function bearsOnApplications(cause: Cause): boolean {
  return !isMonitorsOwn(cause) && !isSeenByMetadataCheck(cause) && cause !== 'tool_quota';
}

/** A gateway's budget is one key's too. Traffic that only touched a limit may have been paced to fit it. */
function callsForPacing({ cause, reply }: Diagnosis): boolean {
  const isRefusalSeen = reply.source !== 'cloudMonitoring' || reply.basis !== 'inferred';
  return bearsOnApplications(cause) && reply.reason !== 'gateway_budget' && isRefusalSeen;
}

function followingSuccesses({ traffic, now }: Situation, rates: number[] | null): number | null {
  const { ok, refused } = countsSince(traffic, startOfMinute(now) - MINUTE);
  if (ok + refused === 0) return rates?.[0] ?? null;
  const perMinute = ok / ((now - startOfMinute(now) + MINUTE) / MINUTE);
  // The less is served, the faster it shrinks.
  const factor = RATE_PER_SUCCESS * Math.min(1, (RATE_PER_SUCCESS * ok) / (ok + refused));
  return clamp(Math.round(factor * perMinute), SLOWEST_RPM, rates?.at(-1) ?? Number.POSITIVE_INFINITY);
}

/** Reported traffic is still close to the ramp's ceiling, so there is still a backlog. */
function isPressing({ traffic, now }: Situation, rates: number[] | null): boolean {
  const from = startOfMinute(now) - 2 * MINUTE;
  const perMinute = countsSince(traffic, from).ok / ((now - from) / MINUTE);
  return perMinute >= PRESSING_SHARE * (rates?.at(-1) ?? Number.POSITIVE_INFINITY);
}

function whileFailing(
  situation: Situation,
  { diagnosis, pattern }: Incident,
  history: FailureHistory,
  rates: number[] | null,
): Gate {
  const { state, now } = situation;
  const { cause, basis, resets } = diagnosis;
  const { failures, passes } = history;
  if (now - failures.until >= FRESH_EVIDENCE_MS) return OPEN;
  const slowed: Gate = { state: 'ramping', cause, retryAt: null, maxRpm: rates?.[0] ?? null };
  if (familyOf(cause) === 'minute' && basis === 'stated') {
    const windowEnd = startOfMinute(failures.until) + MINUTE;
    return now < windowEnd ? { state: 'paused', cause, retryAt: windowEnd, maxRpm: 0 } : slowed;
  }
  // These may not depend on the rate at all, and pausing for each refusal would be the outage.
  if (isNoisy(cause) || pattern) return { ...slowed, maxRpm: followingSuccesses(situation, rates) };
  // If only applications meet it while probes pass, it is probably one worker's key.
  const probesPass =
    history.diagnosis.reply.source === 'application' && state.probed?.cause === 'ok' && state.probed.at > failures.from;
  if (passes.count > 0 || probesPass) return slowed;
  const isBlind =
    state.metadataChecks.keyless ||
    (state.probed && state.probed.cause !== 'ok' && !bearsOnApplications(state.probed.cause));
  const monitorWillLook =
    !isBlind &&
    plannedRequests(situation, now).some(
      ({ source, at }) => source === 'probe' && at < failures.until + FRESH_EVIDENCE_MS,
    );
  const expected = recoveryAt(diagnosis);
  if (!monitorWillLook && resets && expected !== null && expected <= now) return slowed;
  const retryAt = expected !== null && expected > now ? expected : null;
  return { state: 'paused', cause, retryAt, maxRpm: monitorWillLook && basis === 'stated' ? 0 : 1 };
}

function gateFor(situation: Situation, incident: Incident): Gate {
  const { target, witnesses, now } = situation;
  const { scope, diagnosis, relapses } = incident;
  const { cause } = diagnosis;
  if (incident.ending === 'removed' || !callsForPacing(diagnosis)) return OPEN;
  const { rates } = planRamp(target, diagnosis, relapses);
  const histories = membersOf(scope, [situation, ...(coversAll(scope) ? witnesses : [])])
    .map(({ history }) => history)
    .filter((history) => familyOf(history.diagnosis.cause) === familyOf(cause))
    .toSorted((a, b) => b.failures.until - a.failures.until);
  const failing = incident.clearedAt === null && histories.find(isFailing);
  if (failing) return whileFailing(situation, incident, failing, rates);
  // A target that has left an incident which goes on for others starts its ramp by itself.
  const isHit = coversAll(scope) || incident.overflow || latestTargetsOf(incident).includes(target.id);
  const clearedAt = isHit ? (incident.clearedAt ?? histories[0]?.confirmed?.end?.at) : undefined;
  if (clearedAt === undefined) return OPEN;
  // The backlog that caused a per-minute limit would cause it again, so there the ceiling is held for longer.
  const holdsCeiling =
    familyOf(cause) === 'minute' &&
    now - clearedAt < (isPressing(situation, rates) ? LONGEST_BACKLOG_MS : RELAPSE_WINDOW_MS);
  const step = stepAt(clearedAt, now);
  if (step === undefined && !holdsCeiling) return OPEN;
  const ramp = planRamp(withUsualPace(target, situation.google, incident, now), diagnosis, relapses);
  return {
    state: 'ramping',
    cause,
    retryAt: null,
    maxRpm: (step === undefined ? rates?.at(-1) : ramp.rates?.[step]) ?? null,
  };
}

/**
 * On the day after a spent quota, the backlog would spend the new one within minutes of the ramp's end. Once
 * use is far ahead of the day, it is slowed to the pace that lasts until the reset.
 */
function dayAfterSpentQuota({ target, state, traffic, google, now }: Situation): Gate {
  const { from, until } = providerOf(target).quotaDay(now);
  if (state.refilledDay !== from || typeof target.rpd !== 'number') return OPEN;
  const usage = usageOf(target, { google, applications: traffic.counts }, now);
  const [allowed, used] = [HEADROOM.day * target.rpd, usage?.used ?? 0];
  const unpaced =
    target.rpd * (UNPACED.first + (UNPACED.last - UNPACED.first) * Math.min(1, (now - from) / UNPACED.afterMs));
  // If more than the limit has been served, the config is wrong.
  if (used <= unpaced || used > target.rpd) return OPEN;
  return {
    state: 'ramping',
    cause: 'rpd',
    retryAt: null,
    maxRpm: Number((Math.max(1, allowed - used) / ((until - now) / MINUTE)).toPrecision(3)),
  };
}

/** The strictest of what the target's incidents ask of applications. */
export function gateOf(situation: Situation): Gate {
  const order = ['paused', 'ramping', 'open'];
  const rate = ({ maxRpm }: Gate): number => maxRpm ?? Number.MAX_SAFE_INTEGER;
  const gates = [...situation.incidents.map((incident) => gateFor(situation, incident)), dayAfterSpentQuota(situation)];
  return gates.toSorted((a, b) => order.indexOf(a.state) - order.indexOf(b.state) || rate(a) - rate(b))[0] ?? OPEN;
}
