import { quotaDay } from '../common/calendar.ts';
import { redactVerdict } from '../detection/observation.ts';
import type { JobOf } from '../jobs/job.ts';
import { type Context, followUp, keyOf } from '../jobs/runtime.ts';
import { muteOf } from '../notifications/audience.ts';
import { forecastMessage } from '../notifications/messages/notices.ts';
import { announce } from '../notifications/post.io.ts';
import { plannedWrite, settle } from '../probing/settle.io.ts';
import { MOST_CONFLICTS } from '../store/collection.ts';
import { mutesInForce } from '../store/store.ts';
import type { Target } from '../targets/fleet.ts';
import { withStatedLimits } from '../targets/limits.ts';
import { inContext, withOutcome } from '../targets/state.ts';
import { absorb } from './aggregate-reports.ts';
import { forecast } from './forecast.ts';
import type { Traffic } from './traffic.ts';

async function withWarning(context: Context, target: Target, traffic: Traffic): Promise<Traffic> {
  const now = context.now();
  const outlook = target.notify !== 'report' && forecast(traffic, target, now);
  if (!outlook || muteOf(await mutesInForce(context.store, now), target, null, now)) return traffic;
  const warnedDay = quotaDay(now).from;
  const message = forecastMessage(target, outlook, context.fleet.config.timezone);
  await announce(context, `forecast ${target.id} ${warnedDay}`, target.channel, message, {
    event: 'notice',
    targets: [target.id],
    text: message.text,
  });
  return { ...traffic, warnedDay };
}

/** Takes in what an application has reported of one target. */
export async function observe(context: Context, job: JobOf<'observe'>): Promise<void> {
  const target = context.fleet.target(job.target);
  if (!target) return;
  const [item, traffic] = await Promise.all([
    context.store.targets.open(target.id),
    context.store.traffic.open(target.id),
  ]);
  // The route removed whatever looks like a key, but cannot know the project's own.
  const key = job.sightings.some(({ message }) => message) ? await keyOf(context, target) : undefined;
  const batch = { id: job.id, sightings: job.sightings.map((sighting) => redactVerdict(sighting, [key])) };
  for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
    const { watches, probed } = item.value;
    const known = { inTrouble: watches.length > 0, probePassedAt: probed?.cause === 'ok' ? probed.at : 0 };
    const absorbed = absorb(traffic.value, batch, known, context.now());
    if (!absorbed) return;
    // The evidence goes first: were the batch marked as counted first, a crash would lose it.
    if (absorbed.evidence.length > 0) {
      await item.change((before) => {
        const state = absorbed.evidence.reduce(
          (next, evidence) => withOutcome(next, target, inContext(next, evidence)),
          before,
        );
        return plannedWrite(target, state, context.now());
      });
      await settle(context, target, item);
      await followUp(context, { kind: 'probe', target: target.id }, item.due?.at);
    }
    const limited = withStatedLimits(target, item.value.stated, context.now());
    const isSpent = item.value.last !== null && ['rpd', 'tpd'].includes(item.value.last.cause);
    if (
      await traffic.tryWrite({
        value: isSpent ? absorbed.traffic : await withWarning(context, limited, absorbed.traffic),
      })
    )
      return;
  }
  throw new Error(`Could not count a report for ${target.id}.`);
}
