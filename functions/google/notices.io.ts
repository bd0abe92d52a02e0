import { createHash } from 'node:crypto';
import { DAY } from '../common/time.ts';
import type { Context } from '../jobs/runtime.ts';
import { differingLimitsMessage, problemMessage, unwatchedMessage } from '../notifications/messages/google.ts';
import { announce } from '../notifications/post.io.ts';
import type { Message } from '../slack/blocks.ts';
import type { Target } from '../targets/fleet.ts';
import { differingLimits, type ResolvedTarget } from '../targets/limits.ts';
import { mayMend, PATIENCE_MS } from './problem.ts';
import type { CloudState } from './project.ts';
import type { Reading } from './reading.ts';

/** Posts a message once, however often it is given under the same name. */
async function tell(context: Context, target: Target, name: string, message: Message): Promise<void> {
  if (target.notify === 'report') return;
  const digest = createHash('sha256').update(name).digest('hex').slice(0, 24);
  await announce(context, `google ${digest}`, target.channel, message, {
    event: 'notice',
    targets: [target.id],
    text: message.text,
  });
}

/** Tells of the models and limits that a read has found and the config lacks. */
export async function tellFindings(
  context: Context,
  targets: ResolvedTarget[],
  before: CloudState,
  { state, listing }: Pick<Reading, 'state' | 'listing'>,
): Promise<void> {
  const [first] = targets as [ResolvedTarget];
  const unwatched = state.unwatched.filter((model) => !before.unwatched.includes(model));
  if (unwatched.length > 0)
    await tell(context, first, `${first.project} ${unwatched}`, unwatchedMessage(first, unwatched));
  const differing = targets.filter((target) => listing && differingLimits(target).length > 0);
  const correction = differingLimitsMessage(differing);
  if (differing.length > 0) await tell(context, first, JSON.stringify(correction), correction);
  if (listing?.problem && listing.problem.kind !== 'outage' && targets.some(({ rpd }) => rpd === 'unknown'))
    await tell(context, first, `${first.project} limits`, problemMessage(first, listing.problem));
}

export async function tellProblem(context: Context, first: Target, { problem }: CloudState): Promise<void> {
  if (problem && (!mayMend(problem) || context.now() - problem.since >= PATIENCE_MS)) {
    // What all projects share is told once to each channel, and what comes and goes at most once a day.
    const who = problem.kind === 'credentials' || problem.kind === 'outage' ? '' : first.project;
    await tell(
      context,
      first,
      `${who} ${problem.kind} ${Math.floor(problem.since / DAY)}`,
      problemMessage(first, problem),
    );
  }
}
