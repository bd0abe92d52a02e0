import { once } from 'node:events';
import type { Server, ServerResponse } from 'node:http';
import { CreateTableCommand, DescribeTableCommand, type DynamoDBClient } from '@aws-sdk/client-dynamodb';
import dynalite from 'dynalite';
import { DynamoTable, dynamoClient } from '../../functions/store/dynamo.ts';
import { DUE_INDEX } from '../../functions/store/layout.ts';
import type { Table } from '../../functions/store/table.ts';
import { listen } from './listen.ts';

export interface Database {
  table: Table;
  client: DynamoDBClient;
  endpoint: string;
  close(): Promise<void>;
}

export const TABLE_NAME = 'quota-canary';

/** Every setting is given, so that the SDK looks at no profile and asks no metadata service. */
function localClient(endpoint: string): DynamoDBClient {
  const credentials = { accessKeyId: 'local', secretAccessKey: 'local' };
  const fixed = { defaultsMode: 'standard', useFipsEndpoint: false, useDualstackEndpoint: false } as const;
  // Under load a request waits for this same process, and for no network.
  return dynamoClient({
    endpoint,
    region: 'local',
    credentials,
    ...fixed,
    requestHandler: { requestTimeout: 60_000, throwOnRequestTimeout: true },
  });
}

async function ensureTable(client: DynamoDBClient): Promise<void> {
  const keys = (hash: string, range: string): { AttributeName: string; KeyType: 'HASH' | 'RANGE' }[] => [
    { AttributeName: hash, KeyType: 'HASH' },
    { AttributeName: range, KeyType: 'RANGE' },
  ];
  const create = new CreateTableCommand({
    TableName: TABLE_NAME,
    BillingMode: 'PAY_PER_REQUEST',
    AttributeDefinitions: [
      ...['pk', 'sk', DUE_INDEX.partitionKey].map((name) => ({ AttributeName: name, AttributeType: 'S' as const })),
      { AttributeName: DUE_INDEX.sortKey, AttributeType: 'N' },
    ],
    KeySchema: keys('pk', 'sk'),
    GlobalSecondaryIndexes: [
      {
        IndexName: DUE_INDEX.name,
        KeySchema: keys(DUE_INDEX.partitionKey, DUE_INDEX.sortKey),
        Projection: { ProjectionType: 'INCLUDE', NonKeyAttributes: DUE_INDEX.projected },
      },
    ],
  });
  await client.send(create).catch((error: Error) => {
    if (error.name !== 'ResourceInUseException') throw error;
  });
  for (let tries = 0; tries < 500; tries++) {
    if ((await client.send(new DescribeTableCommand({ TableName: TABLE_NAME }))).Table?.TableStatus === 'ACTIVE')
      return;
  }
  throw new Error(
    'The embedded database did not finish making its table. Remove the data folder, which holds nothing yet.',
  );
}

/** Joins an embedded DynamoDB that is running already. */
export function connect(endpoint: string): Database {
  const client = localClient(endpoint);
  return { table: new DynamoTable(client, TABLE_NAME), client, endpoint, close: async () => client.destroy() };
}

/** Closed in the middle of a request, dynalite would throw from a callback and leave the write half done. */
function unansweredOf(server: Server): Set<ServerResponse> {
  const unanswered = new Set<ServerResponse>();
  server.on('request', (request, response) => {
    request.on('end', () => response.closed || unanswered.add(response));
    response.on('close', () => unanswered.delete(response));
  });
  return unanswered;
}

/** Starts DynamoDB in this process: on disk at `path`, or in memory. */
export async function startDatabase(path?: string): Promise<Database> {
  const dynamo = dynalite({ path, createTableMs: 0 });
  const unanswered = unansweredOf(dynamo);
  const server = await listen(dynamo);
  const client = localClient(server.url);
  await ensureTable(client);
  const close = async (): Promise<void> => {
    for (const response of unanswered) await once(response, 'close');
    client.destroy();
    return server.close();
  };
  return { table: new DynamoTable(client, TABLE_NAME), client, endpoint: server.url, close };
}
