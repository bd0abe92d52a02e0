import { lastSpan, openIncident } from '../incidents/incident.ts';
import type { Watch } from '../incidents/model.ts';
import { canConfirm } from '../probing/budget.ts';
import type { Fleet, Target } from '../targets/fleet.ts';
import { familyOf, reachOf } from './causes.ts';
import { noteFailure, noteOtherFailure } from './failures.ts';
import { type Evidence, isFailure, scopeFor } from './observation.ts';
import { awaitedTargets, notePass } from './passes.ts';

const MOST_SIBLINGS = 3;

/** The watch after one more piece of evidence. Evidence that is repeated or out of date changes nothing. */
export function judge(before: Watch, target: Target, evidence: Evidence, now: number): Watch {
  if (evidence.at < before.changedAt || evidence.at <= (before.trails[target.id]?.seenAt ?? 0)) return before;
  const watch = structuredClone(before);
  const trail = watch.trails[target.id];
  if (!isFailure(evidence)) notePass(watch, evidence, now);
  else if (scopeFor(target, evidence) === watch.scope) noteFailure(watch, evidence, now);
  else if (trail) noteOtherFailure(watch, trail, evidence);
  return watch;
}

/** Whether the target's next outcomes still matter to this watch. */
export function concerns(watch: Watch, targetId: string): boolean {
  if (watch.trails[targetId]) return true;
  return (
    watch.incident !== null && watch.incident.endedAt !== null && lastSpan(watch.incident).targets.includes(targetId)
  );
}

function siblingsOf(fleet: Fleet, watch: Watch, target: Target): string[] {
  const all = fleet.within(watch.scope);
  // Starting after the target itself shares the cost among the siblings.
  const own = all.indexOf(target);
  return [...all.slice(own + 1), ...all.slice(0, own)]
    .filter((sibling) => !watch.trails[sibling.id] && canConfirm(sibling))
    .slice(0, MOST_SIBLINGS)
    .map(({ id }) => id);
}

/** The other targets that are worth a probe now, given what `evidence` has just made of the watch. */
export function targetsToAsk(fleet: Fleet, watch: Watch, target: Target, evidence: Evidence): string[] {
  const trail = watch.trails[target.id];
  if (evidence.asked || trail?.seenAt !== evidence.at) return [];
  const incident = openIncident(watch);
  if (incident) {
    const passesBeforeAsking = familyOf(incident.cause) === 'burst' && !evidence.lone ? 2 : 1;
    // A model that goes on failing alone is not asked again after each of another's passes.
    const isNews = familyOf(incident.cause) === 'burst' || trail.passes === 1;
    const hasJustPassed = evidence.cause === 'ok' && isNews && watch.run?.passes === passesBeforeAsking;
    return hasJustPassed ? awaitedTargets(watch, incident) : [];
  }
  if (!isFailure(evidence) || reachOf(evidence.cause) !== 'model' || trail.asked) return [];
  // Most first 503s are lone ones, so siblings wait for the second, unless this target cannot send one.
  return trail.failures === (evidence.lone ? 1 : 2) ? siblingsOf(fleet, watch, target) : [];
}
