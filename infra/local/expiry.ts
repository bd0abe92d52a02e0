import { DeleteItemCommand, type DynamoDBClient, paginateScan } from '@aws-sdk/client-dynamodb';
import { HOUR, MINUTE, SECOND } from '../../functions/common/time.ts';
import { messageOf } from '../../functions/common/usage-error.ts';
import { TTL_ATTRIBUTE } from '../../functions/store/layout.ts';
import { TABLE_NAME } from './database.ts';

/** A start's first alerts come before housekeeping. */
const FIRST_AFTER_MS = MINUTE;
const EVERY_MS = 12 * HOUR;

/** Does what DynamoDB's TTL does, which the embedded database lacks. */
export async function deleteExpired(client: DynamoDBClient, now: number, signal?: AbortSignal): Promise<void> {
  const isExpired = `${TTL_ATTRIBUTE} < :now`;
  const common = {
    TableName: TABLE_NAME,
    ExpressionAttributeValues: { ':now': { N: String(Math.floor(now / SECOND)) } },
  };
  for await (const page of paginateScan(
    { client },
    { ...common, FilterExpression: isExpired, ProjectionExpression: 'pk, sk' },
  )) {
    for (const key of page.Items ?? []) {
      if (signal?.aborted) return;
      await client
        .send(new DeleteItemCommand({ ...common, Key: key, ConditionExpression: isExpired }))
        .catch((error: Error) => {
          if (error.name !== 'ConditionalCheckFailedException') throw error;
        });
    }
    if (signal?.aborted) return;
  }
}

/** Gives the way to stop it. */
export function keepExpiring(client: DynamoDBClient, onError: (error: string) => void): () => Promise<void> {
  const stop = new AbortController();
  let running = Promise.resolve();
  const pass = (): void => {
    running = deleteExpired(client, Date.now(), stop.signal).catch((error) => onError(messageOf(error)));
    timer = setTimeout(pass, EVERY_MS);
  };
  let timer = setTimeout(pass, FIRST_AFTER_MS);
  return () => {
    clearTimeout(timer);
    stop.abort();
    return running;
  };
}
