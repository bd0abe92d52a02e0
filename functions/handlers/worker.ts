import { readFile } from 'node:fs/promises';
import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import pLimit from 'p-limit';
import { Bulkhead, workLambdasFor } from '../aws/bulkhead.ts';
import { GOOGLE_CREDENTIALS } from '../aws/parameters.ts';
import { parseJson } from '../common/json.ts';
import { redact } from '../common/redact.ts';
import { messageOf } from '../common/usage-error.ts';
import { googleAccess } from '../google/access.io.ts';
import type { Queued } from '../jobs/job.ts';
import { runJob } from '../jobs/run-job.ts';
import type { Runtime } from '../jobs/runtime.ts';
import { SlackChat } from '../slack/web.io.ts';
import { environment, fleet, log, now, queue, secrets } from './services.ts';
import { store } from './table.ts';

const bulkhead = new Bulkhead({ store, now, log }, workLambdasFor(fleet().config));
const slack = new SlackChat({ token: () => secrets.get('SLACK_BOT_TOKEN'), apiUrl: environment.SLACK_API_URL, fetch });
const runtime: Runtime = {
  fleet: fleet(),
  store,
  queue,
  chat: {
    post: (...request) => bulkhead.during('slack', () => slack.post(...request)),
    edit: (...request) => bulkhead.during('slack', () => slack.edit(...request)),
  },
  bulkhead,
  page: async (page) => (await import('../aws/pager.ts')).publish(environment.PAGE_TOPIC_ARN, page),
  google: googleAccess({
    origin: environment.GOOGLE_API_URL,
    federation: fleet().config.federation,
    environment: process.env,
    credentials: async () => {
      const file = environment.GOOGLE_APPLICATION_CREDENTIALS;
      if (file) return readFile(file, 'utf8');
      return fleet().config.federation ? undefined : secrets.get(GOOGLE_CREDENTIALS);
    },
  }),
  secret: (name) => secrets.get(name),
  fetch,
  now,
  log,
};

/** Serves both queues. A message comes again if any of its jobs fails, and the others then find nothing due. */
export async function handler({ Records: records }: SQSEvent): Promise<SQSBatchResponse> {
  const messages = records.map(({ body }) => [parseJson(body)].flat() as Queued[]);
  const keyNames = messages
    .flat()
    .flatMap((queued) => (queued?.job?.kind === 'probe' && runtime.fleet.target(queued.job.target)?.keyNames) || []);
  // One call for the whole batch. If it fails, each job asks again and reports that.
  await secrets.load(keyNames).catch(() => undefined);
  // Reports of one target would only collide, and a write that loses is charged too.
  const inTurn = pLimit(1);
  const run = async (queued: Queued): Promise<void> =>
    queued.job.kind === 'observe' ? inTurn(runJob, runtime, queued) : runJob(runtime, queued);
  const succeeds = (queued: Queued): Promise<boolean> =>
    run(queued).then(
      () => true,
      (error) => {
        log({ event: 'failure', what: `${queued?.job?.kind} job`, error: redact(messageOf(error)) });
        return false;
      },
    );
  const results = await Promise.all(messages.map((jobs) => Promise.all(jobs.map(succeeds))));
  await bulkhead.settle();
  const failed = records.filter((_, index) => results[index]?.includes(false));
  return { batchItemFailures: failed.map(({ messageId }) => ({ itemIdentifier: messageId })) };
}
