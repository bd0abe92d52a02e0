import { setTimeout as sleep } from 'node:timers/promises';
import {
  type AttributeValue,
  DynamoDBClient,
  type DynamoDBClientConfig,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  type QueryCommandInput,
} from '@aws-sdk/client-dynamodb';
import { BOUNDED } from '../aws/client-config.ts';
import { SECOND } from '../common/time.ts';
import { DUE_INDEX, TTL_ATTRIBUTE } from './layout.ts';
import type { Due, Key, Range, Row, Table } from './table.ts';

type Item = Record<string, AttributeValue>;

const ALL_DUE = { S: 'all' };
const CONFLICT_JITTER_MS = 25;

export function dynamoClient(config: DynamoDBClientConfig = {}): DynamoDBClient {
  return new DynamoDBClient({ ...BOUNDED, ...config });
}

function number(value: number): AttributeValue {
  return { N: String(value) };
}

function toItem({ pk, sk, format, data, revision, due, expiresAt }: Row): Item {
  return {
    pk: { S: pk },
    sk: { S: sk },
    format: number(format),
    revision: { S: revision },
    data: { S: data },
    [TTL_ATTRIBUTE]: number(Math.ceil(expiresAt / SECOND)),
    ...(due && { [DUE_INDEX.partitionKey]: ALL_DUE, [DUE_INDEX.sortKey]: number(due.at), dueSetAt: number(due.setAt) }),
    ...(due?.stuckSince !== undefined && { stuckSince: number(due.stuckSince) }),
  };
}

function keyOf(item: Item): Key {
  return { pk: item.pk?.S ?? '', sk: item.sk?.S ?? '' };
}

function dueOf(item: Item): Due {
  const due = { at: Number(item[DUE_INDEX.sortKey]?.N), setAt: Number(item.dueSetAt?.N) };
  return item.stuckSince ? { ...due, stuckSince: Number(item.stuckSince.N) } : due;
}

function toRow(item: Item): Row {
  return {
    ...keyOf(item),
    format: Number(item.format?.N),
    data: item.data?.S ?? '',
    revision: item.revision?.S ?? '',
    due: item[DUE_INDEX.sortKey] ? dueOf(item) : null,
    expiresAt: Number(item[TTL_ATTRIBUTE]?.N) * SECOND,
  };
}

export class DynamoTable implements Table {
  readonly #client: DynamoDBClient;
  readonly #name: string;

  constructor(client: DynamoDBClient, name: string) {
    this.#client = client;
    this.#name = name;
  }

  async get({ pk, sk }: Key): Promise<Row | undefined> {
    const input = { TableName: this.#name, Key: { pk: { S: pk }, sk: { S: sk } }, ConsistentRead: true };
    const { Item: item } = await this.#client.send(new GetItemCommand(input));
    return item && toRow(item);
  }

  async put(row: Row, replaces: string | null): Promise<boolean> {
    // `:own` lets the SDK repeat a write whose answer was lost.
    const condition = `${replaces === null ? 'attribute_not_exists(pk)' : 'revision = :old'} OR revision = :own`;
    const values = { ':own': { S: row.revision }, ...(replaces !== null && { ':old': { S: replaces } }) };
    const input = {
      TableName: this.#name,
      Item: toItem(row),
      ConditionExpression: condition,
      ExpressionAttributeValues: values,
    };
    try {
      await this.#client.send(new PutItemCommand(input));
      return true;
    } catch (error) {
      if ((error as Error).name !== 'ConditionalCheckFailedException') throw error;
      // Rivals that all retried at once would collide again.
      await sleep(Math.random() * CONFLICT_JITTER_MS);
      return false;
    }
  }

  async *query(pk: string, { from = ' ', until = '\u{10ffff}', newestFirst = false }: Range = {}): AsyncIterable<Row> {
    const items = this.#pages({
      KeyConditionExpression: 'pk = :pk AND sk BETWEEN :from AND :until',
      ExpressionAttributeValues: { ':pk': { S: pk }, ':from': { S: from }, ':until': { S: until } },
      ScanIndexForward: !newestFirst,
      ConsistentRead: true,
    });
    for await (const item of items) yield toRow(item);
  }

  async due(until: number): Promise<(Key & { due: Due })[]> {
    const items = this.#pages({
      IndexName: DUE_INDEX.name,
      KeyConditionExpression: `${DUE_INDEX.partitionKey} = :all AND ${DUE_INDEX.sortKey} <= :until`,
      ExpressionAttributeValues: { ':all': ALL_DUE, ':until': number(until) },
    });
    const rows = [];
    for await (const item of items) rows.push({ ...keyOf(item), due: dueOf(item) });
    return rows;
  }

  async *#pages(input: Omit<QueryCommandInput, 'TableName'>): AsyncIterable<Item> {
    let next: Item | undefined;
    do {
      const page = await this.#client.send(
        new QueryCommand({ ...input, TableName: this.#name, ExclusiveStartKey: next }),
      );
      yield* page.Items ?? [];
      next = page.LastEvaluatedKey;
    } while (next);
  }
}
