import { MINUTE } from '../common/time.ts';
import { isFailing } from '../detection/history.ts';
import type { Observation } from '../detection/observation.ts';
import type { JobOf } from '../jobs/job.ts';
import { type Context, followUp, keyOf } from '../jobs/runtime.ts';
import { muteOf } from '../notifications/audience.ts';
import { forecastMessage } from '../notifications/messages/notices.ts';
import { announce } from '../notifications/post.io.ts';
import { canConfirm, probesLeft } from '../probing/budget.ts';
import { providerOf } from '../providers/provider.ts';
import { redactVerdict } from '../providers/replies/classify.ts';
import { MOST_CONFLICTS } from '../store/collection.ts';
import { mutesInForce } from '../store/store.ts';
import { requestsPerDay } from '../targets/limits.ts';
import { inContext, withObservation } from '../targets/record.ts';
import { TargetRow } from '../targets/row.io.ts';
import { aggregateReports } from './aggregate-reports.ts';
import { forecast } from './forecast.ts';
import type { ReportedCalls, Traffic } from './traffic.ts';

const RECHECK_MS = 2 * MINUTE;

/** A daily limit below the target's own is probably that of another project's key. Where a probe can tell, it decides. */
function isDoubted({ target, state }: TargetRow, { cause, limit, at }: ReportedCalls): boolean {
  const isLower = cause === 'rpd' && limit !== null && limit < requestsPerDay(target);
  return isLower && state.probed?.cause === 'ok' && canConfirm(target) && probesLeft(target, state.ledger, at) > 0;
}

async function withWarning(context: Context, { target, state }: TargetRow, traffic: Traffic): Promise<Traffic> {
  const now = context.now();
  const isSpent = state.detector.histories.some((history) => isFailing(history) && history.diagnosis.resets);
  const outlook = target.notify !== 'report' && !isSpent && forecast(traffic, target, now);
  if (!outlook || muteOf(await mutesInForce(context.store, now), target, undefined, now)) return traffic;
  const warnedDay = providerOf(target).quotaDay(now).from;
  const message = forecastMessage(target, outlook, context.fleet.config.timezone);
  await announce(context, `forecast ${target.id} ${warnedDay}`, target.channel, message, {
    event: 'notice',
    targets: [target.id],
    text: message.text,
  });
  return { ...traffic, warnedDay };
}

async function applyObservations(context: Context, row: TargetRow, observations: Observation[]): Promise<void> {
  if (observations.length === 0) return;
  const incidentIsOpen = await row.isIncidentOpen(observations.findLast(({ refusal }) => refusal)?.refusal ?? null);
  const circumstances = {
    fleetSize: context.fleet.targets.length,
    noFollowUpBudget: false,
    incidentIsOpen,
    now: context.now(),
  };
  const queuedFor = row.item.due?.at;
  await row.change(({ target, state: before }) =>
    observations.reduce((state, { refusal, ...counts }) => {
      return withObservation(
        { target, state },
        { ...counts, refusal: refusal && inContext(state, refusal) },
        circumstances,
      );
    }, before),
  );
  await row.passOn();
  if (row.item.due?.at !== queuedFor) await row.queueNextRequest();
}

/** Takes in what an application has reported of one target. */
export async function observe(context: Context, job: JobOf<'observe'>): Promise<void> {
  const target = context.fleet.target(job.target);
  if (!target) return;
  const [row, traffic] = await Promise.all([TargetRow.open(context, target), context.store.traffic.open(target.id)]);
  // The route removed whatever looks like a key, but cannot know the project's own.
  const key = job.reports.some(({ message }) => message) ? await keyOf(context, target) : undefined;
  const believed = job.reports.filter((report) => !isDoubted(row, report));
  const now = context.now();
  if (believed.length < job.reports.length && now - (row.state.probed?.at ?? 0) >= RECHECK_MS)
    await followUp(context, { kind: 'probe', target: target.id, askedAt: now });
  const batch = { id: job.id, reports: believed.map((report) => redactVerdict(report, [key])) };
  for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
    const inTrouble = row.state.detector.histories.some(({ trials }) => trials.length > 0);
    const aggregated = aggregateReports(traffic.value, batch, { target, inTrouble, now: context.now() });
    if (!aggregated) return;
    // The observations go first: were the batch marked as counted first, a crash would lose them.
    await applyObservations(context, row, aggregated.observations);
    if (await traffic.tryWrite({ value: await withWarning(context, row, aggregated.traffic) })) return;
  }
  throw new Error(`Could not count a report for ${target.id}.`);
}
