import { randomUUID } from 'node:crypto';
import { SECOND } from '../common/time.ts';
import { clear } from '../detection/history.ts';
import type { JobOf } from '../jobs/job.ts';
import { type Context, followUp, isDue } from '../jobs/runtime.ts';
import { fillOutbox } from '../notifications/outbox.io.ts';
import { type Item, MOST_CONFLICTS } from '../store/collection.ts';
import { finishUpgrade } from '../store/format-1/finish.io.ts';
import { filingKey } from '../store/store.ts';
import { readTargets, TargetRow } from '../targets/row.io.ts';
import { crossChecks } from './cross-checks.ts';
import type { ScopeState } from './incident.ts';
import { type Member, membersOf, recoveredWithOthers } from './members.ts';
import { step } from './state-machine.ts';

/** A review that has not finished by then has probably died. */
const RETRY_MS = 20 * SECOND;

async function clearMember(context: Context, { target, history, until }: Member & { until: number }): Promise<void> {
  const row = await TargetRow.open(context, target.configured);
  await row.change(({ state }) => {
    const detector = structuredClone(state.detector);
    const same = detector.histories.find((latest) => JSON.stringify(latest) === JSON.stringify(history));
    if (same) clear(same, until, context.now());
    return same && { ...state, detector };
  });
}

/** Steps the scope's state machine and stores the result. Says when to look again, or `undefined` to do so at once. */
async function advance(context: Context, item: Item<ScopeState>, afresh: boolean): Promise<number | null | undefined> {
  // The scope's row was read before its targets', so older facts can never overwrite newer ones.
  const before = item.value;
  const targets = await readTargets(context, context.fleet.within(before.scope));
  const members = membersOf(before.scope, targets);
  const now = context.now();
  const untestable = recoveredWithOthers(members, now);
  for (const member of untestable) await clearMember(context, member);
  if (untestable.length > 0) return undefined;

  const { after, transitions, nextAt } = step(before, members, now);
  const hasChanged = JSON.stringify(after) !== JSON.stringify(before);
  if (after.incident && (hasChanged || afresh)) after.incident.version++;
  if ((hasChanged || (afresh && after.incident)) && !(await item.tryWrite({ value: after }))) return undefined;
  for (const { from, to, reason } of transitions)
    context.log({ event: 'transition', scope: after.scope, from, to, reason });

  const { incident, state } = after;
  if (incident && state === 'resolved') await context.store.incidents.create(filingKey(incident), { value: incident });
  if (incident) await fillOutbox(context, incident, { isFiled: state === 'resolved', afresh });
  if (incident && state === 'resolved') {
    await item.tryWrite({ value: { ...after, incident: null } });
    return undefined;
  }
  const toAsk = crossChecks(before, after, targets, members, now);
  await Promise.all(toAsk.map((target) => followUp(context, { kind: 'probe', target, askedAt: now })));
  return nextAt;
}

/** Brings a scope's incident up to date with its targets, and hands what has changed to the outbox. */
export async function review(context: Context, job: JobOf<'review'>): Promise<void> {
  const { scope } = job;
  const mark = await context.store.reviews.open(scope);
  if (!(await isDue(context, job, mark))) return;
  const [run, startedAt] = [randomUUID().slice(-12), context.now()];
  // From here on, a target with news must ask again, since this review may read its row too early.
  const isOurs = await mark.tryWrite({
    value: { ...mark.value, run, startedAt, requested: false },
    dueAt: startedAt + RETRY_MS,
  });
  if (!isOurs) return followUp(context, job, mark.due?.at);
  const item = await context.store.scopes.open(scope);
  let nextAt: number | null | undefined = await finishUpgrade(context, item);
  for (let rounds = 0; nextAt === undefined; rounds++) {
    if (rounds === MOST_CONFLICTS) throw new Error(`Could not review ${scope}.`);
    nextAt = await advance(context, item, job.replan === true);
  }
  const dueAt = nextAt;
  const incidentIsOpen = item.value.state === 'firing' || item.value.state === 'holding';
  const isLatest = (): boolean => mark.value.run === run && !mark.value.requested;
  await mark.change((value) => ({ value: { ...value, incidentIsOpen }, ...(isLatest() && { dueAt }) }));
  if (isLatest()) await followUp(context, { kind: 'review', scope }, dueAt);
}
