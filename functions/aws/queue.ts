import { createHash } from 'node:crypto';
import { SendMessageBatchCommand, type SendMessageBatchRequestEntry, type SQSClient } from '@aws-sdk/client-sqs';
import pLimit from 'p-limit';
import { chunks } from '../common/lists.ts';
import { clamp } from '../common/numbers.ts';
import { SECOND } from '../common/time.ts';
import type { Batch } from '../probing/batches.ts';

const BATCH_SIZE = 10;
const LONGEST_DELAY_SECONDS = 900;
const PARALLEL_BATCHES = 25;
const ATTEMPTS = 3;

/** One SQS queue, whose messages are each delayed until their own time. */
export class DelayQueue {
  readonly #client: SQSClient;
  readonly #url: string;
  readonly #now: () => number;

  constructor(client: SQSClient, url: string, now: () => number) {
    this.#client = client;
    this.#url = url;
    this.#now = now;
  }

  async send(messages: Batch[]): Promise<void> {
    await pLimit(PARALLEL_BATCHES).map(chunks(messages, BATCH_SIZE), (batch) => this.#sendBatch(batch));
  }

  async #sendBatch(batch: Batch[]): Promise<void> {
    let entries = batch.map((message, index): SendMessageBatchRequestEntry => {
      const delay = clamp(Math.ceil((message.at - this.#now()) / SECOND), 0, LONGEST_DELAY_SECONDS);
      // On a standard queue, a group makes SQS serve other tenants first while this one has a backlog.
      const group = message.tenant && createHash('sha1').update(message.tenant).digest('hex');
      return {
        Id: String(index),
        MessageBody: JSON.stringify(message.jobs),
        DelaySeconds: delay,
        MessageGroupId: group,
      };
    });
    for (let attempt = 1; ; attempt++) {
      // A batch can partly fail inside a 200.
      const { Failed: failed = [] } = await this.#client.send(
        new SendMessageBatchCommand({ QueueUrl: this.#url, Entries: entries }),
      );
      if (failed.length === 0) return;
      if (attempt === ATTEMPTS)
        throw new Error(`SQS refused ${failed.length} of ${batch.length} jobs: ${failed[0]?.Code}`);
      entries = entries.filter(({ Id }) => failed.some((failure) => failure.Id === Id));
    }
  }
}
