import { groupBy } from '../common/lists.ts';
import { sum } from '../common/numbers.ts';
import { familyOf } from '../detection/causes.ts';
import type { Diagnosis } from '../detection/diagnosis.ts';
import { isFailing, isMasked, isSameFamily, isSameFault, lastTrialAt, lostShare } from '../detection/history.ts';
import { SOURCES } from '../detection/observation.ts';
import { patternOf, turnedTotal } from '../detection/pattern.ts';
import { setbackBetween } from '../providers/resets.ts';
import { addUpdate, type Incident, isToldSinceRelapse, lastSpan, type Outage, type Span } from './incident.ts';
import { leadOf, type Member } from './members.ts';

// Keeps an incident's facts up to date with its members. These functions change the incident that they are given.

/** Keeps a scope's row far below DynamoDB's 400 KB. */
const MOST_OUTAGES = 1000;
const MOST_PAST_OUTAGES = 200;
const MOST_SPANS = 50;

export function addSpan({ spans }: Incident, span: Span): void {
  spans.push(span);
  if (spans.length > MOST_SPANS) spans.splice(0, 2, { ...(spans[0] as Span), until: spans[1]?.until ?? null });
}

/** An incident that keeps returning merges each target's past outages, and keeps the time that they lost. */
export function mergePastOutages(incident: Incident): void {
  if (incident.outages.length <= MOST_PAST_OUTAGES) return;
  const groups = groupBy(incident.outages, ({ target, cause, source }) => `${target} ${cause} ${source}`);
  incident.outages = [...groups.values()].map((same) => {
    const [from, until] = [Math.min(...same.map((one) => one.from)), Math.max(...same.map((one) => one.until ?? 0))];
    const lostMs = sum(same.map((one) => one.share * ((one.until ?? 0) - one.from)));
    return { ...(same[0] as Outage), from, until, share: Number(Math.min(1, lostMs / (until - from) || 1).toFixed(3)) };
  });
}

export function recordOutages(incident: Incident, members: Member[], now: number): void {
  const keyOf = ({ target, from, source }: Outage): string => `${target} ${from} ${SOURCES[source].credential}`;
  const current = members.flatMap(({ target, history }): Outage[] => {
    const {
      confirmed,
      diagnosis: { cause, reply },
    } = history;
    const [until, share] = [confirmed?.end?.until ?? null, confirmed?.end?.share ?? lostShare(history)];
    return confirmed ? [{ target: target.id, cause, source: reply.source, from: confirmed.from, until, share }] : [];
  });
  const byTarget = groupBy(current, ({ target }) => target);
  // An outage with no history behind it has given way to another cause, or its target has left the config.
  const earlier = incident.outages.map((outage) => {
    const successor = byTarget.get(outage.target)?.find(({ from }) => from > outage.from);
    return { ...outage, until: outage.until ?? successor?.from ?? now };
  });
  const outages = [...new Map([...earlier, ...current].map((outage) => [keyOf(outage), outage])).values()];
  if (outages.length > MOST_OUTAGES) incident.overflow = true;
  incident.outages = outages.slice(0, MOST_OUTAGES);
}

/** Two causes of one family that take turns are news only the first time. */
export function recordNewCause(incident: Incident, before: Diagnosis): void {
  const { cause, inference } = incident.diagnosis;
  const takesTurns = familyOf(cause) === familyOf(before.cause) && incident.spans.some((span) => span.cause === cause);
  if (inference !== before.inference || !takesTurns) addUpdate(incident, 'cause', before.cause);
}

export function recordDiagnosis(incident: Incident, members: Member[], now: number): void {
  const { history } = leadOf(members);
  const [before, after] = [incident.diagnosis, history.diagnosis];
  const span = lastSpan(incident);
  const peers = members.flatMap((other) => (isSameFault(other.history, history) ? [other.history.trials] : []));
  incident.pattern = patternOf(peers);
  // Behind another fault, the requests that this one lets through are not seen to pass.
  const isAlone = members.every(({ state }) => state.detector.histories.every((other) => isSameFamily(other, history)));
  if (!incident.pattern && isAlone && peers.some(turnedTotal) && !isToldSinceRelapse(incident, 'total'))
    addUpdate(incident, 'total');
  incident.diagnosis = after;
  recordNewCause(incident, before);
  // An inference changes our name for the fault, and not the fault.
  if (before.reply.cause === after.reply.cause) span.cause = after.cause;
  else {
    const from = history.confirmed?.from ?? now;
    span.until = from > span.from ? from : now;
    addSpan(incident, { cause: after.cause, from: span.until, until: null, continues: true });
  }
  const setback =
    before.resets && after.resets && before.cause === after.cause && setbackBetween(before.resets, after.resets);
  if (setback && isFailing(history)) addUpdate(incident, setback);
}

/** Says so once when a fault of another scope has come in front of this one, for every failing member. */
export function recordMasking(incident: Incident, failing: Member[]): void {
  const masks = failing.map(({ state, history }) =>
    state.detector.histories.find(
      (other) => isMasked(history) && isFailing(other) && other.failures.until > lastTrialAt(history),
    ),
  );
  const maskedBy = masks.every(Boolean) ? masks[0]?.diagnosis.cause : undefined;
  if (maskedBy && maskedBy !== incident.diagnosis.cause && !isToldSinceRelapse(incident, 'masked'))
    addUpdate(incident, 'masked', maskedBy);
}
