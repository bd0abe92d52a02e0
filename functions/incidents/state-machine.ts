import { quantile } from '../common/numbers.ts';
import { earliestAfter, HOUR, MINUTE } from '../common/time.ts';
import { counted } from '../common/words.ts';
import { familyOf } from '../detection/causes.ts';
import { isFailing } from '../detection/history.ts';
import { FLAPPING_WINDOW_MS, holdUntil, RELAPSE_WINDOW_MS, reopensUntil } from './damping.ts';
import {
  addSpan,
  mergePastOutages,
  recordDiagnosis,
  recordMasking,
  recordNewCause,
  recordOutages,
} from './evidence.ts';
import {
  addUpdate,
  failingSince,
  type Incident,
  isToldSinceRelapse,
  lastSpan,
  type ScopeState,
  type State,
  type Transition,
  targetsOf,
} from './incident.ts';
import { isNotable, leadOf, type Member } from './members.ts';
import { RAMP_MS, STEP_MS } from './ramp.ts';

// resolved ⇄ suspected → firing → holding → ramping → resolved
// Holding is skipped unless the fault is likely to return. A relapse leads from holding or ramping back to firing.
// An incident whose targets have left the config goes from firing to resolved.

/** The scope as it is being changed, and what its members show. */
interface Review {
  draft: ScopeState;
  members: Member[];
  /** The members whose confirmed fault has not been dealt with, whether or not it has ended. */
  hit: Member[];
  now: number;
}

/** The next state and the reason for it, or when to look again if nothing else happens. */
type Move = Omit<Transition, 'at' | 'from'> | { waitUntil: number | null };

const SPARSE_MS = 30 * MINUTE;
const LOOK_AGAIN_MS = 2 * MINUTE;
const FEWEST_FOR_ESTIMATE = 5;
const DURATIONS_KEPT = 20;
const TRANSITIONS_KEPT = 20;

function describe({ target, history }: Member): string {
  return `${target.id} failed ${history.failures.count} of its last ${counted(history.trials.length, 'trial')}`;
}

/** Opens an incident, or reopens the one that the scope has. */
function fire({ draft, hit, now }: Review): Move {
  const lead = leadOf(hit);
  const { diagnosis, failures } = lead.history;
  const { scope, incident: earlier, pastDurationsMs: past } = draft;
  const isOverload = familyOf(diagnosis.cause) === 'overload' && past.length >= FEWEST_FOR_ESTIMATE;
  const isRelapse = earlier && familyOf(earlier.diagnosis.cause) === familyOf(diagnosis.cause);
  const incident: Incident = {
    ...(earlier ?? {
      id: `${scope} ${now}`,
      scope,
      openedAt: now,
      recurs: familyOf(diagnosis.cause) === 'minute' && now - draft.settledAt < FLAPPING_WINDOW_MS,
      version: 0,
      spans: [],
      outages: [],
      updates: [],
      transitions: [],
    }),
    clearedAt: null,
    endedAt: null,
    pattern: null,
    ending: undefined,
    rampHeld: undefined,
    diagnosis,
    relapses: isRelapse ? earlier.relapses + 1 : 0,
    sparse: (failures.until - failures.from) / failures.count > SPARSE_MS,
    usualMs: isOverload ? [quantile(past, 0.2) ?? 0, quantile(past, 0.8) ?? 0] : null,
  };
  // Nobody was told that a held incident had ended, so only a change of cause is news there.
  if (earlier?.endedAt) addUpdate(incident, 'relapse');
  else if (earlier) recordNewCause(incident, earlier.diagnosis);
  mergePastOutages(incident);
  addSpan(incident, {
    cause: diagnosis.cause,
    from: Math.min(...hit.map(({ history }) => history.confirmed?.from ?? now)),
    until: null,
  });
  draft.incident = incident;
  return { to: 'firing', reason: `${earlier ? 'relapse' : 'confirmed'}: ${describe(lead)}`, cause: diagnosis.cause };
}

function recover({ draft, now }: Review, incident: Incident, reason: string): Move {
  incident.endedAt = now;
  addUpdate(incident, 'recovered');
  if (familyOf(incident.diagnosis.cause) === 'overload' && !incident.ending)
    draft.pastDurationsMs = [
      ...draft.pastDurationsMs,
      (lastSpan(incident).until ?? now) - failingSince(incident),
    ].slice(-DURATIONS_KEPT);
  // A target that comes back into the config has not relapsed, so no thread is kept open for it.
  return { to: incident.ending === 'removed' ? 'resolved' : 'ramping', reason };
}

function whileQuiet(review: Review, state: State): Move {
  if (review.hit.length > 0) return fire(review);
  const suspect = review.members.find(isNotable);
  if (suspect && state === 'resolved')
    return { to: 'suspected', reason: describe(suspect), cause: suspect.history.diagnosis.cause };
  return !suspect && state === 'suspected'
    ? { to: 'resolved', reason: 'passes dismissed the suspicion' }
    : { waitUntil: null };
}

/** No target is failing any more. */
function clearIncident(review: Review, incident: Incident): Move {
  const { draft, hit, now } = review;
  // The pass that ended it may have shown what an unnamed 429 was.
  const last = hit.filter(({ history }) => history.diagnosis.reply.cause === incident.diagnosis.reply.cause);
  if (last.length > 0) recordDiagnosis(incident, last, now);
  const span = lastSpan(incident);
  span.until = Math.max(span.from, ...incident.outages.map(({ until }) => until ?? now));
  const lastFailedAt = Math.max(...hit.map(({ history }) => history.failures.until));
  if (hit.length === 0) incident.ending = 'removed';
  else if (!incident.diagnosis.resets && span.until - lastFailedAt > HOUR) incident.ending = 'unseen';
  incident.clearedAt = now;
  draft.settledAt = Math.max(draft.settledAt, ...hit.map(({ history }) => history.confirmed?.end?.at ?? 0));
  if (holdUntil(incident, now) > now)
    return { to: 'holding', reason: 'every target passes, but the fault may come back' };
  return recover(review, incident, hit.length > 0 ? 'every target has passed enough trials' : 'it left the config');
}

function whileFiring(review: Review, incident: Incident): Move {
  const { hit, now } = review;
  const failing = hit.filter(({ history }) => isFailing(history));
  recordOutages(incident, hit, now);
  if (failing.length === 0) return clearIncident(review, incident);
  recordDiagnosis(incident, failing, now);
  recordMasking(incident, failing);
  const isTold = isToldSinceRelapse(incident, 'longer');
  const longerAt = incident.usualMs && !isTold ? failingSince(incident) + incident.usualMs[1] : undefined;
  if (longerAt && now >= longerAt) addUpdate(incident, 'longer');
  // A target that the others wait for may run out of budget, and nothing would say so.
  return { waitUntil: earliestAfter(now, [longerAt, failing.length < hit.length ? now + LOOK_AGAIN_MS : undefined]) };
}

function whileHolding(review: Review, incident: Incident): Move {
  const { hit, members, now } = review;
  if (hit.length > 0) return fire(review);
  const until = holdUntil(incident, incident.clearedAt ?? now);
  if (now < until) return { waitUntil: until };
  const own = new Set(targetsOf(incident));
  const isInDoubt = members.some(
    ({ target, history }) => own.has(target.id) && history.score > 0 && now - history.failures.until < RAMP_MS,
  );
  return isInDoubt
    ? { waitUntil: now + LOOK_AGAIN_MS }
    : recover(review, incident, 'the fault stayed away for the whole hold');
}

function whileRamping(review: Review, incident: Incident): Move {
  const { hit, members, now } = review;
  const { clearedAt, endedAt } = incident;
  const resolvesAt = reopensUntil(incident, endedAt ?? now);
  if (now >= resolvesAt) return { to: 'resolved', reason: 'there was no relapse' };
  if (hit.length > 0) return fire(review);
  const rampEndsAt = (clearedAt ?? now) + RAMP_MS;
  const passedAtCeiling = members.some(({ state }) => (state.lastOkAt ?? 0) >= rampEndsAt - STEP_MS);
  incident.rampHeld ||= now >= rampEndsAt && passedAtCeiling && !members.some(isNotable);
  const isUndecided = !incident.rampHeld && now < (clearedAt ?? now) + RELAPSE_WINDOW_MS;
  return { waitUntil: Math.min(resolvesAt, isUndecided ? Math.max(rampEndsAt, now + LOOK_AGAIN_MS) : resolvesAt) };
}

function move(review: Review): Move {
  const { state, incident } = review.draft;
  if (!incident) return whileQuiet(review, state);
  if (state === 'firing') return whileFiring(review, incident);
  if (state === 'holding') return whileHolding(review, incident);
  // A resolved incident waits to be filed, which takes it off its scope.
  return state === 'ramping' ? whileRamping(review, incident) : { waitUntil: review.now };
}

/** Moves a scope on as far as its members' histories and the time allow. */
export function step(
  before: ScopeState,
  members: Member[],
  now: number,
): { after: ScopeState; transitions: Transition[]; nextAt: number | null } {
  const draft = structuredClone(before);
  const transitions: Transition[] = [];
  for (;;) {
    const hit = members.filter(
      ({ history: { confirmed } }) => confirmed && (confirmed.end?.at ?? Number.POSITIVE_INFINITY) > draft.settledAt,
    );
    const next = move({ draft, members, hit, now });
    if ('waitUntil' in next) return { after: draft, transitions, nextAt: next.waitUntil };
    const transition = { at: now, from: draft.state, ...next };
    transitions.push(transition);
    draft.state = next.to;
    if (draft.incident)
      draft.incident.transitions = [...draft.incident.transitions, transition].slice(-TRANSITIONS_KEPT);
  }
}
