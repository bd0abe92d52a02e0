import { Stack, Validations } from 'aws-cdk-lib';
import type { Table } from 'aws-cdk-lib/aws-dynamodb';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Topic } from 'aws-cdk-lib/aws-sns';
import type { Queue } from 'aws-cdk-lib/aws-sqs';
import { PACKED_FOLDERS, packsPath, usesPacks } from '../../functions/aws/packs.ts';
import { type Folder, folderPath, secretPath } from '../../functions/aws/parameters.ts';
import { DUE_INDEX, PARTITIONS } from '../../functions/store/layout.ts';
import type { Config } from '../../functions/targets/fleet.ts';
import { heartbeatSecret } from '../../functions/targets/fleet.ts';
import type { MonitorFunction, Part } from './monitor-function.ts';

interface Resources {
  config: Config;
  table: Table;
  queues: Record<'probe' | 'work', Queue>;
  pageTopic: Topic;
}

/** What the gate and the dashboard read. */
const SHOWN = [
  ...(
    [
      'target',
      'scope',
      'traffic',
      'googleCounts',
      'pastDays',
      'cloudProject',
      'keyUse',
      'tick',
      'mute',
      'warning',
      'outbox',
      'incident',
      'tally',
      'filedWeek',
      'dashboard',
    ] as const
  ).map((kind) => PARTITIONS[kind]),
  `${PARTITIONS.probe}#*`,
];

function allow(actions: string[], resources: string[], conditions?: Record<string, unknown>): PolicyStatement {
  return new PolicyStatement({ actions, resources, conditions });
}

/** Each function gets the calls that it makes and no others. None can delete or scan. */
export function grantAccess(
  functions: Record<Part, MonitorFunction>,
  { config, table, queues, pageTopic }: Resources,
): void {
  const { stackName } = config;
  const rows = (actions: string[], partitions?: string[]): PolicyStatement => {
    const only = partitions && { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': partitions } };
    return allow(
      actions.map((action) => `dynamodb:${action}`),
      [table.tableArn],
      only,
    );
  };
  const parameter = (path: string): string =>
    Stack.of(table).formatArn({ service: 'ssm', resource: `parameter${path}` });
  const under = (path: string): string => parameter(`${path}*`);
  const secrets = (...folders: Folder[]): PolicyStatement =>
    allow(
      ['ssm:GetParameters'],
      folders.map((folder) => under(folderPath(stackName, folder))),
    );
  const writePacks = allow(
    ['ssm:PutParameter'],
    PACKED_FOLDERS.map((folder) => under(packsPath(stackName, folder))),
  );
  const sendTo = (...to: Queue[]): PolicyStatement =>
    allow(
      ['sqs:SendMessage'],
      to.map(({ queueArn }) => queueArn),
    );
  const both = [queues.probe, queues.work];
  const readAndWrite = ['GetItem', 'PutItem', 'Query'];

  const statements: Record<Part, PolicyStatement[]> = {
    tick: [
      rows(['GetItem', 'PutItem'], [PARTITIONS.tick]),
      allow(['dynamodb:Query'], [`${table.tableArn}/index/${DUE_INDEX.name}`]),
      sendTo(...both),
      ...heartbeatSecret(config).map((name) => allow(['ssm:GetParameters'], [parameter(secretPath(stackName, name))])),
      ...(usesPacks(config) ? [secrets(...PACKED_FOLDERS), writePacks] : []),
    ],
    probe: [rows(readAndWrite), secrets('gemini'), sendTo(...both)],
    // It reads a project's key only to remove it from what applications report.
    work: [
      rows(readAndWrite),
      secrets('slack', 'outbound', 'gemini'),
      sendTo(...both),
      allow(['sns:Publish'], [pageTopic.topicArn]),
    ],
    http: [
      rows(['GetItem', 'Query'], SHOWN),
      rows(readAndWrite, [`${PARTITIONS.client}#*`]),
      secrets('inbound'),
      sendTo(queues.work),
    ],
  };
  for (const [part, { role }] of Object.entries(functions)) {
    for (const statement of statements[part as Part]) role.addToPrincipalPolicy(statement);
    Validations.of(role).acknowledge({
      id: 'AwsSolutions-IAM5',
      reason: 'The only wildcard is a folder of this monitor’s own secrets, which has one for each project.',
    });
  }
}
