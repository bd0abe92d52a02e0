import { MINUTE, SECOND } from '../common/time.ts';
import type { Asker, JobOf } from '../jobs/job.ts';
import type { Context } from '../jobs/runtime.ts';
import { attempt, recordId } from '../probing/attempt.io.ts';
import { affords, canConfirm, capLiftsAt } from '../probing/budget.ts';
import type { Target } from '../targets/fleet.ts';
import { TargetRow } from '../targets/row.io.ts';
import { readTargetStatus } from '../targets/status.io.ts';
import { answering } from './answer.io.ts';
import { type CheckResult, checkMessage } from './messages/check.ts';

const REUSED_MS = MINUTE;
/** A probe may take 26 s, and the wait for it doubles each time. */
const LONGEST_WAIT_MS = 30 * SECOND;

async function probeNow(context: Context, configured: Target, force: boolean): Promise<CheckResult['how']> {
  const row = await TargetRow.open(context, configured);
  const { target } = row;
  const { probed, sendingUntil, ledger, metadataChecks } = row.state;
  const now = context.now();
  // Checks must not leave the monitor blind for the rest of the day.
  const allowance = force ? 'forced' : canConfirm(target) ? 'confirm' : 'routine';
  if (sendingUntil > now) return 'busy';
  if (!target.probe && now - metadataChecks.at < REUSED_MS) return 'metadata';
  if (probed && now - probed.at < REUSED_MS) return 'reused';
  if (target.probe && !affords(target, ledger, allowance, now)) return 'spent';
  if (target.probe && now < capLiftsAt(target, ledger)) return 'capped';
  const outcome = await attempt(context, row, { source: target.probe ? 'probe' : 'metadataCheck', allowance });
  if (outcome === 'busy') return outcome;
  await row.passOn();
  await row.queueNextRequest();
  return outcome === 'sent' && !target.probe ? 'metadata' : outcome;
}

async function resultFor(context: Context, target: Target, how: CheckResult['how']): Promise<CheckResult> {
  const { probed } = await context.store.targets.read(target.id);
  const reply = probed && (await context.store.probes(target.id).read(recordId({ at: probed.at, source: 'probe' })));
  return { status: await readTargetStatus(context, target), reply, how };
}

/** Probes for a person. Whoever asks while a probe is in flight waits for its result. */
export async function check(context: Context, job: JobOf<'check'>): Promise<void> {
  await answering(context, job.asker, async () => {
    const targets = context.fleet.known(job.targets);
    const hows = await Promise.all(targets.map((target) => probeNow(context, target, job.force)));
    const now = context.now();
    const waitedMs = now - job.askedAt;
    if (hows.includes('busy') && waitedMs < LONGEST_WAIT_MS) {
      const again = { ...job, asker: { ...job.asker, id: `${job.asker.id}+` } };
      await context.queue.send([{ job: again, at: now + Math.max(SECOND, waitedMs), depth: context.depth + 1 }]);
      return undefined;
    }
    const results = await Promise.all(
      targets.map((target, index) => resultFor(context, target, hows[index] ?? 'busy')),
    );
    return checkMessage(results, context.fleet.config.timezone, now);
  });
}

export async function queueCheck(context: Context, asker: Asker, targets: string[], force = false): Promise<undefined> {
  const at = context.now();
  const job: JobOf<'check'> = { kind: 'check', asker: { ...asker, id: `${asker.id}+` }, targets, force, askedAt: at };
  await context.queue.send([{ job, at, depth: context.depth + 1 }]);
  return undefined;
}
