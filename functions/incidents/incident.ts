import { unique } from '../common/lists.ts';
import { quantile, sum } from '../common/numbers.ts';
import { HOUR, MINUTE } from '../common/time.ts';
import { type Cause, familyOf, isNoisy, isSeenByMetadataCheck, needsPerson } from '../detection/causes.ts';
import type { Failure } from '../detection/observation.ts';
import { expectedRecovery, firstResets } from '../providers/developer-api/resets.ts';
import type { Incident, NoticeKind, Span, Watch } from './model.ts';

// The functions that return nothing change a draft, which `judge` and `upkeep` have copied.

export const RELAPSE_WINDOW_MS = 30 * MINUTE;
/** Keeps a watch far below DynamoDB's 400 KB. */
export const MOST_TRAILS = 300;
const MOST_LISTED_TARGETS = 900;
const MOST_SPANS = 50;
const FEWEST_FOR_ESTIMATE = 5;
const MOST_PAST_DURATIONS = 20;

export function openIncident(watch: Watch): Incident | undefined {
  return watch.incident?.endedAt === null ? watch.incident : undefined;
}

export function lastSpan(incident: Incident): Span {
  return incident.spans.at(-1) as Span;
}

/** When it began to fail this time, whatever causes it has had since. */
export function failingSince(incident: Incident): number {
  return (incident.spans.findLast((span) => !span.continues) ?? lastSpan(incident)).from;
}

/** The part of a span that one target was in, if any. */
export function spanFor(span: Span, targetId: string): Span | undefined {
  const own = span.partly?.[targetId];
  const from = Math.max(span.from, own?.from ?? 0);
  const until = own?.until === undefined ? span.until : Math.min(own.until, span.until ?? own.until);
  return until !== null && until < from ? undefined : { ...span, from, until };
}

/** Whether a target is not, or is no longer, counted in the incident. */
export function isNewcomer(incident: Incident, targetId: string): boolean {
  const { targets, partly } = lastSpan(incident);
  return !targets.includes(targetId) || partly?.[targetId]?.until !== undefined;
}

export function targetsOf(incident: Incident): string[] {
  return unique(incident.spans.flatMap((span) => span.targets));
}

export function lastNoticeNumber(incident: Incident): number {
  return incident.notices.at(-1)?.number ?? 0;
}

export function recoveryAt(incident: Incident): number | null {
  if (incident.clearedAt !== undefined) return incident.clearedAt;
  if (incident.resets) return incident.resets.expected[0] ?? null;
  return expectedRecovery({ ...incident.fault, cause: incident.cause });
}

export function addNotice(incident: Incident, kind: NoticeKind, other?: Cause): void {
  const notice = { kind, number: lastNoticeNumber(incident) + 1, other };
  incident.notices = [...incident.notices.filter((earlier) => earlier.kind !== kind), notice];
}

function addSpan(incident: Incident, span: Span): void {
  incident.spans.push(span);
  const listed = (): number => incident.spans.reduce((count, { targets }) => count + targets.length, 0);
  // An incident that flaps for days merges its oldest spans, which overstates the time lost a little.
  while (incident.spans.length > MOST_SPANS || (incident.spans.length > 2 && listed() > MOST_LISTED_TARGETS)) {
    const [first, second] = incident.spans as [Span, Span];
    incident.spans.splice(0, 2, {
      ...first,
      partly: undefined,
      until: second.until,
      targets: unique([...first.targets, ...second.targets]),
    });
  }
}

function restingOn(
  fault: Failure,
): Pick<Incident, 'cause' | 'basis' | 'reason' | 'fault' | 'resets' | 'freeSaw' | 'beneath'> {
  const resets = familyOf(fault.cause) === 'daily' ? firstResets(fault) : null;
  return {
    cause: fault.cause,
    basis: fault.basis,
    reason: null,
    fault,
    resets,
    freeSaw: fault.source === 'free',
    beneath: undefined,
  };
}

function usualRange(pastDurationsMs: number[]): Incident['usualMs'] {
  if (pastDurationsMs.length < FEWEST_FOR_ESTIMATE) return null;
  return [quantile(pastDurationsMs, 0.2) ?? 0, quantile(pastDurationsMs, 0.8) ?? 0];
}

/** What people pressed was about the trouble as it was then. */
function withdraw({ deliveries }: Incident, what: 'acknowledged' | 'mute'): void {
  for (const delivery of Object.values(deliveries)) delivery[what] = undefined;
}

/** Opens an incident for the watch's trails, or reopens the one that has only just ended. */
export function begin(watch: Watch, fault: Failure, sparse: boolean, now: number): Incident {
  const trails = Object.values(watch.trails);
  const from = Math.min(...trails.map((trail) => trail.since));
  const usualMs = familyOf(fault.cause) === 'burst' ? usualRange(watch.pastDurationsMs) : null;
  const afresh = { ...restingOn(fault), endedAt: null, sparse, usualMs };
  const earlier = watch.incident;
  const incident: Incident = earlier
    ? {
        ...earlier,
        ...afresh,
        relapses: earlier.relapses + 1,
        removed: false,
        passedAtCeiling: false,
        clearedAt: undefined,
      }
    : {
        ...afresh,
        id: `${watch.scope} ${now}`,
        openedAt: now,
        spans: [],
        relapses: 0,
        notices: [],
        deliveries: {},
        paged: null,
      };
  addSpan(incident, {
    cause: fault.cause,
    from,
    until: null,
    targets: Object.keys(watch.trails).filter((id) => watch.trails[id]?.passes === 0),
  });
  if (earlier) addNotice(incident, 'relapse');
  withdraw(incident, 'acknowledged');
  if (earlier?.cause !== fault.cause) withdraw(incident, 'mute');
  watch.incident = incident;
  watch.run = null;
  // A trail's score is its failures, less half a point for each pass.
  const failures = sum(trails.map((trail) => trail.failures));
  watch.mix = { failures, passes: 2 * (failures - sum(trails.map(({ score }) => score))) };
  return incident;
}

export function changeCause(incident: Incident, fault: Failure, at = fault.at): void {
  const span = lastSpan(incident);
  const covered = incident.freeSaw ? incident.beneath : incident.fault;
  addNotice(incident, 'cause', incident.cause);
  if (needsPerson(fault.cause)) withdraw(incident, 'acknowledged');
  if (!isNoisy(fault.cause)) withdraw(incident, 'mute');
  span.until = Math.max(span.from, at);
  addSpan(incident, {
    cause: fault.cause,
    from: span.until,
    until: null,
    targets: [...span.targets],
    partly: structuredClone(span.partly),
    continues: true,
  });
  Object.assign(
    incident,
    restingOn(fault),
    (fault.source === 'free' || isSeenByMetadataCheck(fault.cause)) &&
      fault !== incident.beneath && { beneath: covered },
  );
}

export function lastFailedAt(watch: Watch): number {
  return Math.max(...Object.values(watch.trails).map(({ failedAt }) => failedAt));
}

/** `clearAt` is the first of the passes that ended it, `provedAt` the last. */
export function end(watch: Watch, incident: Incident, times: { clearAt: number; provedAt: number; now: number }): void {
  const span = lastSpan(incident);
  span.until = Math.max(span.from, times.clearAt);
  incident.endedAt = times.now;
  incident.endUnseen = !incident.resets && !incident.removed && times.clearAt - lastFailedAt(watch) > HOUR;
  addNotice(incident, 'recovered');
  if (familyOf(incident.cause) === 'burst' && !incident.removed) {
    watch.pastDurationsMs = [...watch.pastDurationsMs, span.until - failingSince(incident)].slice(-MOST_PAST_DURATIONS);
  }
  watch.trails = {};
  watch.run = null;
  watch.changedAt = times.provedAt;
}
