import { readFileSync } from 'node:fs';
import { SQSClient } from '@aws-sdk/client-sqs';
import { SSMClient } from '@aws-sdk/client-ssm';
import { BOUNDED } from '../aws/client-config.ts';
import { CONFIG_FILE, type Environment } from '../aws/environment.ts';
import { embeddedMetric } from '../aws/metrics.ts';
import { usesPacks } from '../aws/packs.ts';
import { DelayQueue } from '../aws/queue.ts';
import { SsmSecrets } from '../aws/secrets.ts';
import { iso } from '../common/time.ts';
import { laneOf, type Queue } from '../jobs/job.ts';
import type { LogEvent } from '../jobs/runtime.ts';
import { Fleet } from '../targets/fleet.ts';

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

export const queue: Queue = {
  async send(jobs): Promise<void> {
    await Promise.all(
      Object.entries(lanes).map(([lane, to]) => to.send(jobs.filter(({ job }) => laneOf(job) === lane))),
    );
  },
};

let loaded: Fleet | undefined;

export function fleet(): Fleet {
  loaded ??= new Fleet(JSON.parse(readFileSync(new URL(CONFIG_FILE, import.meta.url), 'utf8')));
  return loaded;
}

export function log(event: LogEvent): void {
  const metric = event.event === 'tick' ? embeddedMetric(environment.STACK_NAME, event.undelivered, now()) : {};
  const fields = event.event === 'report' ? { ...event, report: undefined } : event;
  // `console.log` would wrap the line, and CloudWatch might then not see the metric.
  process.stdout.write(
    `${JSON.stringify({ timestamp: iso(now()), level: event.event === 'failure' ? 'ERROR' : 'INFO', ...fields, ...metric })}\n`,
  );
}
