import { unique } from '../common/lists.ts';
import { iso } from '../common/time.ts';
import { concerns, judge, targetsToAsk } from '../detection/judge.ts';
import { type Evidence, isFailure, scopeFor } from '../detection/observation.ts';
import { openIncident } from '../incidents/incident.ts';
import type { Watch } from '../incidents/model.ts';
import { type Context, followUp } from '../jobs/runtime.ts';
import { type Item, MOST_CONFLICTS, type Write } from '../store/collection.ts';
import { readWatches } from '../store/store.ts';
import type { Scope, Target } from '../targets/fleet.ts';
import { withStatedLimits } from '../targets/limits.ts';
import type { TargetState } from '../targets/state.ts';
import { canConfirm } from './budget.ts';
import { nextStep } from './schedule.ts';

// What follows from a target's new evidence: its watches hear it, and its next request is planned.

/** A quiet target is planned in the same write that records it. Any other stays due until it is settled. */
export function plannedWrite(target: Target, state: TargetState, now: number): Write<TargetState> {
  const isQuiet = state.inbox.length === 0 && state.watches.length === 0 && state.finished === null;
  return {
    value: state,
    dueAt: isQuiet ? nextStep(withStatedLimits(target, state.stated, now), state, [], now).at : now,
  };
}

function fallbackToAsk(context: Context, target: Target, before: Watch, after: Watch): string[] {
  const hasJustJoined =
    openIncident(after) && after.trails[target.id] && !(openIncident(before) && before.trails[target.id]);
  const fallback =
    hasJustJoined &&
    /^(target|model):/.test(after.scope) &&
    context.fleet.target(`${target.project}/${target.fallback}`);
  return fallback ? [fallback.id] : [];
}

async function tellWatch(context: Context, item: Item<Watch>, target: Target, evidence: Evidence): Promise<void> {
  const { scope } = item.value;
  let before = item.value;
  let hasNews = false;
  const changed = await item.change((watch) => {
    before = watch;
    const after = judge(watch, target, evidence, context.now());
    hasNews = JSON.stringify(after.incident) !== JSON.stringify(watch.incident);
    if (!hasNews && JSON.stringify({ ...after, incident: null }) === JSON.stringify({ ...watch, incident: null }))
      return undefined;
    // The write that changes an incident also marks it as due to be told.
    return hasNews
      ? { value: after, dueAt: Math.min(context.now(), item.due?.at ?? Number.POSITIVE_INFINITY) }
      : { value: after };
  });
  if (!changed) return;
  const after = item.value;
  if (hasNews) await followUp(context, { kind: 'notify', scope });
  const isStranded =
    evidence.lone && !openIncident(after) && (!canConfirm(target) || after.trails[target.id]?.failures === 1);
  if (isStranded && isFailure(evidence) && scopeFor(target, evidence) === scope)
    context.log({ event: 'unconfirmed', target: target.id, cause: evidence.cause });
  const toAsk = [
    ...targetsToAsk(context.fleet, after, target, evidence),
    ...fallbackToAsk(context, target, before, after),
  ];
  await Promise.all(toAsk.map((id) => followUp(context, { kind: 'probe', target: id, askedAt: context.now() })));
}

async function handOver(context: Context, target: Target, state: TargetState): Promise<Scope[]> {
  let scopes = state.watches;
  for (const evidence of state.inbox) {
    if (isFailure(evidence)) scopes = unique([...scopes, scopeFor(target, evidence)]);
    for (const scope of scopes)
      await context.store.watches.inTurn(scope, (item) => tellWatch(context, item, target, evidence));
  }
  const { finished } = state;
  if (finished)
    await context.store.tallies.create(`${iso(finished.week.from)} ${target.id}`, {
      value: { target: target.id, tally: finished },
    });
  return scopes;
}

/** Finishes whatever the target's row has pending, plans its next request, and returns the watches that it is part of. */
export async function settle(context: Context, target: Target, item: Item<TargetState>): Promise<Watch[]> {
  for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
    const before = item.value;
    const all = await readWatches(context.store, await handOver(context, target, before));
    const watches = all.filter((watch) => concerns(watch, target.id));
    const state = { ...before, inbox: [], finished: null, watches: watches.map(({ scope }) => scope) };
    const now = context.now();
    const { at } = nextStep(withStatedLimits(target, state.stated, now), state, watches, now);
    const dueAt = Math.max(at, state.sendingUntil);
    const isTidy = before.inbox.length === 0 && before.finished === null && watches.length === before.watches.length;
    const isPlanned = item.due !== null && (dueAt === item.due.at || Math.max(dueAt, item.due.at) <= now);
    if ((isTidy && isPlanned) || (await item.tryWrite({ value: state, dueAt }))) return watches;
  }
  throw new Error(`Could not settle ${target.id}.`);
}
