import { isSameFault } from '../../detection/history.ts';
import type { ScopeState } from '../../incidents/incident.ts';
import type { Job } from '../../jobs/job.ts';
import type { Context } from '../../jobs/runtime.ts';
import { entryId } from '../../notifications/outbox.ts';
import { TargetRow } from '../../targets/row.io.ts';
import type { Item } from '../collection.ts';
import type { OldSample } from './shapes.ts';
import { type Handover, upgradeSample } from './upgrade.ts';

async function handOver(context: Context, { histories, entries }: Handover): Promise<void> {
  for (const value of entries) await context.store.outbox.create(entryId(value.incident, value.destination), { value });
  for (const history of histories) {
    const target = context.fleet.target(history.diagnosis.reply.target);
    if (!target) continue;
    const row = await TargetRow.open(context, target);
    // What probes have found since the upgrade covers less of the fault than this does.
    await row.change(({ state }) => {
      const others = state.detector.histories.filter((other) => !isSameFault(other, history));
      return { ...state, detector: { ...state.detector, histories: [...others, history] } };
    });
    await row.queueNextRequest();
  }
}

/** Moves what a scope's row of format 1 held into the rows that hold it now. Gives a time to wait for, if it must. */
export async function finishUpgrade(
  context: Context,
  item: Item<ScopeState & { handover?: Handover }>,
): Promise<number | undefined> {
  for (let { handover, ...upgraded } = item.value; handover; { handover, ...upgraded } = item.value) {
    if (handover.leaseUntil > context.now()) return handover.leaseUntil;
    // The older release refuses a row of format 2, so after this write it can neither change the incident nor announce it.
    if (!(await item.tryWrite({ value: item.value, dueAt: null }))) continue;
    await handOver(context, handover);
    await item.tryWrite({ value: upgraded });
  }
  return undefined;
}

/** A job that was waiting in a queue when the release changed. */
export function upgradeJob(job: Job | { kind: 'notify'; scope: ScopeState['scope'] }): Job {
  if (job.kind === 'notify') return { kind: 'review', scope: job.scope, replan: true };
  if (job.kind !== 'observe' || !('sightings' in job)) return job;
  return { ...job, reports: (job.sightings as (OldSample & { count: number })[]).map(upgradeSample) };
}
