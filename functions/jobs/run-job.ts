import { answer } from './answer.ts';
import { check } from './check.ts';
import { click } from './click.ts';
import { command } from './command.ts';
import type { Job, JobOf, Queued } from './job.ts';
import { notify } from './notify.ts';
import { observe } from './observe.ts';
import { post } from './post.ts';
import { probe } from './probe.ts';
import { report } from './report.ts';
import type { Context, Runtime } from './runtime.ts';
import { summarise } from './summary.ts';
import { sweep } from './sweep.ts';

type Runner<J extends Job> = (context: Context, job: J) => Promise<void>;

const RUNNERS: { [Kind in Job['kind']]: Runner<JobOf<Kind>> } = {
  probe,
  check,
  notify,
  summary: summarise,
  post,
  report,
  sweep,
  command,
  click,
  answer,
  observe,
};

/** Any job may run twice, late or only halfway. */
export function runJob(runtime: Runtime, { job, depth }: Queued): Promise<void> {
  return (RUNNERS[job.kind] as Runner<Job>)({ ...runtime, depth }, job);
}
