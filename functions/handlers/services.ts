import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { SQSClient } from '@aws-sdk/client-sqs';
import { SSMClient } from '@aws-sdk/client-ssm';
import { BOUNDED } from '../aws/client-config.ts';
import { CONFIG_FILE, type Environment } from '../aws/environment.ts';
import { embeddedMetric } from '../aws/metrics.ts';
import { usesPacks } from '../aws/packs.ts';
import { DelayQueue } from '../aws/queue.ts';
import { SsmSecrets } from '../aws/secrets.ts';
import { groupBy } from '../common/lists.ts';
import { iso } from '../common/time.ts';
import { laneOf, type Queue, type Queued } from '../jobs/job.ts';
import type { LogEvent } from '../jobs/runtime.ts';
import { batchesOf } from '../probing/batches.ts';
import { Fleet, servedAt } from '../targets/fleet.ts';

// What every function has, built once for each Lambda environment.

export const environment = process.env as unknown as Environment;

export function now(): number {
  return Date.now();
}

export const ssm = new SSMClient(BOUNDED);
export const secrets = new SsmSecrets(ssm, environment.STACK_NAME, now, () => usesPacks(fleet().config));

const sqs = new SQSClient(BOUNDED);
const lanes = {
  probe: new DelayQueue(sqs, environment.PROBE_QUEUE_URL, now),
  work: new DelayQueue(sqs, environment.WORK_QUEUE_URL, now),
};

/** The probes of one batch finish together, and what they queue next is batched again. */
const LINGER_MS = 15;
let lingering: { jobs: Queued[]; sent: Promise<void> } | undefined;

function sendProbes(jobs: Queued[]): Promise<void> | undefined {
  if (jobs.length === 0) return undefined;
  const gathered: Queued[] = [];
  const flush = (): Promise<void> => {
    lingering = undefined;
    return lanes.probe.send(batchesOf(gathered, fleet));
  };
  lingering ??= { jobs: gathered, sent: sleep(LINGER_MS).then(flush) };
  lingering.jobs.push(...jobs);
  return lingering.sent;
}

export const queue: Queue = {
  async send(jobs): Promise<void> {
    const byLane = groupBy(jobs, ({ job }) => laneOf(job));
    await Promise.all([
      sendProbes(byLane.get('probe') ?? []),
      lanes.work.send(batchesOf(byLane.get('work') ?? [], fleet)),
    ]);
  },
};

let loaded: Fleet | undefined;

export function fleet(): Fleet {
  loaded ??= new Fleet(
    servedAt(JSON.parse(readFileSync(new URL(CONFIG_FILE, import.meta.url), 'utf8')), environment.FUNCTION_URL),
  );
  return loaded;
}

export function log(event: LogEvent): void {
  const metric =
    event.event === 'tick' ? embeddedMetric(environment.STACK_NAME, event.undelivered + event.unsentProbes, now()) : {};
  const fields = event.event === 'report' ? { ...event, report: undefined } : event;
  // `console.log` would wrap the line, and CloudWatch might then not see the metric.
  process.stdout.write(
    `${JSON.stringify({ timestamp: iso(now()), level: event.event === 'failure' ? 'ERROR' : 'INFO', ...fields, ...metric })}\n`,
  );
}
