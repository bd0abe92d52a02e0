import { MINUTE } from '../common/time.ts';
import { isFailing, isSameFamily } from '../detection/history.ts';
import { canConfirm } from '../probing/budget.ts';
import { alternativesOf, kindOf } from '../targets/fleet.ts';
import type { WatchedTarget } from '../targets/state.ts';
import { isFiring, latestTargetsOf, type ScopeState } from './incident.ts';
import { isNotable, type Member } from './members.ts';

const MOST_ASKED = 3;
const RECENT_MS = 10 * MINUTE;

/** Those probed longest ago, which shares the cost among them. */
function siblingsToAsk(targets: WatchedTarget[]): string[] {
  return targets
    .filter(({ target, state }) => canConfirm(target) && state.detector.histories.length === 0)
    .toSorted((a, b) => (a.state.probed?.at ?? 0) - (b.state.probed?.at ?? 0))
    .slice(0, MOST_ASKED)
    .map(({ target }) => target.id);
}

/** Once one target passes again, the others need not wait for their routine probes to find out. */
function awaited(members: Member[], now: number): string[] {
  const passing = members
    .filter(({ history }) => history.confirmed?.end && history.passes.from > now - RECENT_MS)
    .toSorted((a, b) => a.history.passes.from - b.history.passes.from);
  return members.flatMap(({ target, state, history }) => {
    const first = isFailing(history) && passing.find((other) => isSameFamily(other.history, history));
    const sentAt = Math.max(state.probed?.at ?? 0, state.metadataChecks.at);
    return first && history.passes.count === 0 && sentAt <= first.history.passes.from && first.target.id !== target.id
      ? target.id
      : [];
  });
}

/** The targets that are worth a request now, given what a review has just made of their scope. */
export function crossChecks(
  before: ScopeState,
  after: ScopeState,
  targets: WatchedTarget[],
  members: Member[],
  now: number,
): string[] {
  const { incident, scope, state } = after;
  const isStranded = state === 'suspected' && members.some((member) => isNotable(member) && !canConfirm(member.target));
  const isNews = state !== before.state && (state === 'firing' || isStranded);
  const siblings = isNews && kindOf(scope) === 'model' ? siblingsToAsk(targets) : [];
  if (!incident || !isFiring(incident)) return siblings;
  const known = new Set(before.state === 'firing' && before.incident ? latestTargetsOf(before.incident) : []);
  // Another model of the same project is no way round a fault of the whole project.
  const joined = members.filter(
    ({ target, history }) => isFailing(history) && !known.has(target.id) && /^(target|model):/.test(scope),
  );
  const fallbacks = joined.flatMap(({ target }) => alternativesOf(target)).slice(0, MOST_ASKED);
  return [...siblings, ...fallbacks, ...awaited(members, now)];
}
