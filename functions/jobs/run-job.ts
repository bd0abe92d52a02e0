import { answer } from '../commands/answer.io.ts';
import { check } from '../commands/check.io.ts';
import { click } from '../commands/click.io.ts';
import { command } from '../commands/command.io.ts';
import { forward } from '../events/feed.io.ts';
import { review } from '../incidents/review.io.ts';
import { post } from '../notifications/post.io.ts';
import { send } from '../notifications/send.io.ts';
import { summarise } from '../notifications/summary.io.ts';
import { warn } from '../notifications/warning.io.ts';
import { probe } from '../probing/probe.io.ts';
import { report } from '../report/report.io.ts';
import { upgradeJob } from '../store/format-1/finish.io.ts';
import { observe } from '../usage/observe.io.ts';
import type { Job, JobOf, Queued } from './job.ts';
import type { Context, Runtime } from './runtime.ts';
import { sweep } from './sweep.ts';

type Runner<J extends Job> = (context: Context, job: J) => Promise<void>;

const RUNNERS: { [Kind in Job['kind']]: Runner<JobOf<Kind>> } = {
  probe,
  check,
  review,
  send,
  forward,
  summary: summarise,
  post,
  report,
  sweep,
  command,
  click,
  answer,
  observe,
  warn,
  // A config with no Cloud project never loads it.
  usage: async (context, job) => (await import('../google/poll.io.ts')).pollProject(context, job),
};

/** Any job may run twice, late or only halfway. */
export function runJob(runtime: Runtime, queued: Queued): Promise<void> {
  const job = upgradeJob(queued.job);
  return (RUNNERS[job.kind] as Runner<Job>)({ ...runtime, depth: queued.depth }, job);
}
