import { chunks, groupBy } from '../common/lists.ts';
import { SECOND } from '../common/time.ts';
import { receiverOf } from '../events/event.ts';
import type { Queued } from '../jobs/job.ts';
import { type Fleet, projectOf } from '../targets/fleet.ts';

/** One message of a queue. A busy or slow `tenant` is served after the others. */
export interface Batch {
  at: number;
  jobs: Queued[];
  tenant?: string;
}

export const PROBES_IN_A_BATCH = 25;

/** Probes of one address that are due in the same second share a message, and so the Lambda that waits for Gemini. Reads of usage, and one receiver's events, do likewise. */
export function batchesOf(jobs: Queued[], fleet: () => Fleet): Batch[] {
  const tenantOf = ({ job }: Queued): string | undefined => {
    if (job.kind === 'observe') return projectOf(job.target);
    if (job.kind === 'forward') return receiverOf(job.id);
    if (job.kind === 'usage') return 'Google Cloud';
    return job.kind === 'probe' ? fleet().target(job.target)?.baseUrl : undefined;
  };
  const groups = groupBy(jobs, (queued) =>
    ['probe', 'usage', 'forward'].includes(queued.job.kind)
      ? `${Math.ceil(queued.at / SECOND)} ${tenantOf(queued)}`
      : queued,
  );
  return [...groups.values()]
    .flatMap((group) => chunks(group, PROBES_IN_A_BATCH))
    .map((some) => ({ at: Math.max(...some.map(({ at }) => at)), jobs: some, tenant: tenantOf(some[0] as Queued) }));
}
