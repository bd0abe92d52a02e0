import { MINUTE } from '../../common/time.ts';
import { isNoisy } from '../../detection/causes.ts';
import { clear, type FailureHistory, newHistory } from '../../detection/history.ts';
import type { Refusal, Sample, Source } from '../../detection/observation.ts';
import type { Trial } from '../../detection/pattern.ts';
import { TOPIC } from '../../events/event.ts';
import {
  type Incident,
  lastSpan,
  lastUpdateNumber,
  latestTargetsOf,
  type Outage,
  type ScopeState,
} from '../../incidents/incident.ts';
import { newEntry, type OutboxEntry } from '../../notifications/outbox.ts';
import type { Tally } from '../../report/tally.ts';
import { NO_LATENCIES, withLatencies } from '../../report/tally.ts';
import type { Scope } from '../../targets/fleet.ts';
import type { TargetState } from '../../targets/state.ts';
import { emptyDay, noCounts } from '../../usage/counts.ts';
import type { Traffic } from '../../usage/traffic.ts';
import { emptyTraffic } from '../../usage/traffic.ts';
import type {
  OldFiledIncident,
  OldIncident,
  OldRefusal,
  OldSample,
  OldSource,
  OldSpan,
  OldTally,
  OldTarget,
  OldTrail,
  OldWatch,
} from './shapes.ts';

// A row of format 1 is upgraded as it is read, and stored in format 2 when it is next written.

/** What a scope's row held in format 1 and other rows hold now. It stays in the row until `finishUpgrade` has moved it. */
export interface Handover {
  histories: FailureHistory[];
  entries: OutboxEntry[];
  /** Until then, a sender of the older release may be about to record a message. */
  leaseUntil: number;
}

const SOURCE_NAMES: Record<OldSource, Source> = { probe: 'probe', free: 'metadataCheck', app: 'application' };
const NOISE_TRIALS = 300;

export function upgradeSample<Old extends OldSample>(
  old: Old,
): Omit<Old, 'source'> & Pick<Sample, 'source' | 'provider'> {
  return { ...old, provider: 'developerApi', source: SOURCE_NAMES[old.source] };
}

function upgradeTally(old: OldTally | null): Tally | null {
  if (!old) return null;
  const latency = Object.entries(old.latency).reduce(
    (all, [bucket, count]) => withLatencies(all, Number(bucket), count),
    NO_LATENCIES,
  );
  return { ...old, latency, strayRefusals: {} };
}

function confirmedHistory(reply: Refusal, from = reply.at, until = reply.at): FailureHistory {
  return {
    ...newHistory(reply),
    failures: { count: 1, from, until, lostMs: until - from },
    trials: [[Math.floor(until / MINUTE), 1]],
    confirmed: { at: from, from, end: null },
    seenByMetadataCheck: reply.source === 'metadataCheck',
  };
}

function upgradeTarget({ free, noise, inbox, watches: _scopes, ...old }: OldTarget): TargetState {
  // A fault that was recorded but not yet judged would have opened an incident at once, unless it was a noisy one.
  const unjudged = inbox.at(-1);
  const histories =
    unjudged && unjudged.cause !== 'ok' && !isNoisy(unjudged.cause)
      ? [confirmedHistory(upgradeSample(unjudged as OldRefusal))]
      : [];
  const failures = { minute: (noise.minute ?? 0) * NOISE_TRIALS, overload: (noise.burst ?? 0) * NOISE_TRIALS };
  return {
    ...old,
    watchedFrom: 0,
    metadataChecks: {
      at: free.at,
      refused: free.cause && free.cause !== 'ok',
      trusted: free.trust,
      keyless: free.keyless,
    },
    detector: { histories, background: { trials: NOISE_TRIALS, failures }, watermarks: {} },
    toReview: histories.map(({ diagnosis }): Scope => `target:${diagnosis.reply.target}`),
    tally: upgradeTally(old.tally),
    finished: upgradeTally(old.finished),
  };
}

function outagesOf({ cause, targets, partly, ...span }: OldSpan, source: Source): Outage[] {
  return targets.flatMap((target) => {
    const own = partly?.[target];
    const from = Math.max(span.from, own?.from ?? 0);
    const until = own?.until === undefined ? span.until : Math.min(own.until, span.until ?? own.until);
    return until !== null && until < from ? [] : { target, cause, source, from, until, share: 1 };
  });
}

function upgradeIncident(old: OldFiledIncident & Partial<OldIncident>): Incident {
  const { id, scope, openedAt, endedAt, relapses, overflow, sparse, cause, basis, spans } = old;
  const reply = upgradeSample(old.fault);
  return {
    id,
    scope,
    openedAt,
    endedAt,
    relapses,
    overflow,
    sparse,
    spans,
    version: 1,
    clearedAt: endedAt,
    diagnosis: { cause, basis, inference: old.reason ?? null, reply, resets: old.resets ?? null },
    pattern: null,
    outages: spans.flatMap((span) => outagesOf(span, reply.source)),
    ending: old.removed ? 'removed' : old.endUnseen ? 'unseen' : undefined,
    usualMs: old.usualMs ?? null,
    rampHeld: old.passedAtCeiling,
    updates: old.notices ?? [],
    transitions: [],
  };
}

function historyOf(
  { mix }: OldWatch,
  old: OldIncident,
  incident: Incident,
  outage: Outage,
  trail: OldTrail,
): FailureHistory {
  const { target, from } = outage;
  const isOwnCause = trail.cause === old.fault.cause || isNoisy(trail.cause);
  const reply = {
    ...incident.diagnosis.reply,
    target,
    source: SOURCE_NAMES[trail.source],
    ...(!isOwnCause && { cause: trail.cause }),
  };
  const history = confirmedHistory(reply, from, Math.max(from, trail.failedAt));
  // Only the mix of failures and passes was kept, which is enough to end a partial fault as carefully as before.
  const passes = Math.round((10 * mix.passes) / (mix.passes + mix.failures || 1));
  const minute = Math.floor(trail.failedAt / MINUTE);
  return {
    ...history,
    ...(isOwnCause && { diagnosis: { ...incident.diagnosis, reply } }),
    trials: Array.from(
      { length: 11 },
      (_, index): Trial => [minute, index > 0 && index <= Math.min(9, passes) ? 0 : 1],
    ),
    seenByMetadataCheck: old.freeSaw,
    streak: { ...trail.streak, followsPass: trail.passedAt !== undefined },
  };
}

function historiesOf(watch: OldWatch, old: OldIncident, incident: Incident): FailureHistory[] {
  const { endedAt, diagnosis } = incident;
  // The gate finds a ramp through the histories of the targets that it is for.
  if (endedAt !== null)
    return latestTargetsOf(incident).map((target) => {
      const history = confirmedHistory({ ...diagnosis.reply, target });
      clear(history, lastSpan(incident).until ?? endedAt, endedAt);
      return history;
    });
  const open = incident.outages.filter(({ until }) => until === null);
  const histories = open.flatMap((outage) => {
    const trail = watch.trails[outage.target];
    return trail ? historyOf(watch, old, incident, outage, trail) : [];
  });
  return old.beneath ? [confirmedHistory(upgradeSample(old.beneath)), ...histories] : histories;
}

function entriesOf({ deliveries, paged, fault }: OldIncident, incident: Incident): OutboxEntry[] {
  const entryFor = (destination: string): OutboxEntry => ({
    ...newEntry(incident, destination),
    seenUpdate: lastUpdateNumber(incident),
  });
  const channels = Object.entries(deliveries).map(([channel, { told, toldAt, held, mute, ...same }]) => ({
    ...entryFor(channel),
    delivery: {
      ...same,
      lastUpdate: told,
      notifiedAt: toldAt,
      withheld: held,
      mute: mute && { ...mute, cause: fault.cause },
    },
  }));
  return paged === null ? channels : [...channels, { ...entryFor(TOPIC), paged: true }];
}

function upgradeWatch(watch: OldWatch): ScopeState & { handover?: Handover } {
  const { scope, incident: old, pastDurationsMs, leaseUntil } = watch;
  // A suspicion is dropped: the next failure raises it again.
  if (!old) return { scope, state: 'resolved', incident: null, settledAt: 0, pastDurationsMs };
  const incident = upgradeIncident({ ...old, scope });
  const handover = { histories: historiesOf(watch, old, incident), entries: entriesOf(old, incident), leaseUntil };
  return {
    scope,
    state: old.endedAt === null ? 'firing' : 'ramping',
    incident,
    settledAt: old.endedAt ?? 0,
    pastDurationsMs,
    handover,
  };
}

/** Only each day's total was kept, which becomes its first hour. */
function upgradeTraffic({
  days,
  minutes,
  batches,
}: Pick<Traffic, 'minutes' | 'batches'> & { days: Record<string, number> }): Traffic {
  const counted = Object.entries(days).map(([from, count]) => ({ ...emptyDay(Number(from)), requests: [count] }));
  const asOf = Math.max(0, ...counted.map(({ from }) => from), ...minutes.map(([at]) => at));
  return { ...emptyTraffic(), counts: { ...noCounts(), asOf, days: counted }, minutes, batches };
}

const UPGRADES: Record<string, (old: never) => unknown> = {
  target: upgradeTarget,
  watch: upgradeWatch,
  incident: upgradeIncident,
  probe: upgradeSample,
  tally: (old: { tally: OldTally }) => ({ ...old, tally: upgradeTally(old.tally) }),
  traffic: upgradeTraffic,
  post: (old: { told: unknown }) => ({ ...old, announcement: old.told }),
  // With no fingerprint, the next tick sweeps every row, which finishes the upgrade of each scope.
  tick: (old: object) => ({ ...old, fingerprint: '', unsentProbes: 0 }),
};

export function upgradeRow(partition: string, old: unknown): unknown {
  const upgrade = UPGRADES[partition.split('#')[0] ?? ''];
  return upgrade ? upgrade(old as never) : old;
}
