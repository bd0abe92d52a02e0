import { Stack, Validations } from 'aws-cdk-lib';
import type { Table } from 'aws-cdk-lib/aws-dynamodb';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Topic } from 'aws-cdk-lib/aws-sns';
import type { Queue } from 'aws-cdk-lib/aws-sqs';
import { type Folder, folderPath } from '../../functions/aws/parameters.ts';
import { DUE_INDEX, PARTITIONS } from '../../functions/store/layout.ts';
import type { MonitorFunction, Part } from './monitor-function.ts';

interface Resources {
  stackName: string;
  table: Table;
  queues: Record<'probe' | 'work', Queue>;
  pageTopic: Topic;
}

function allow(actions: string[], resources: string[], conditions?: Record<string, unknown>): PolicyStatement {
  return new PolicyStatement({ actions, resources, conditions });
}

/** Each function gets the calls that it makes and no others. None can delete or scan. */
export function grantAccess(
  functions: Record<Part, MonitorFunction>,
  { stackName, table, queues, pageTopic }: Resources,
): void {
  const rows = (actions: string[], partitions?: string[]): PolicyStatement => {
    const only = partitions && { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': partitions } };
    return allow(
      actions.map((action) => `dynamodb:${action}`),
      [table.tableArn],
      only,
    );
  };
  const secrets = (...folders: Folder[]): PolicyStatement => {
    const arnOf = (folder: Folder): string =>
      Stack.of(table).formatArn({ service: 'ssm', resource: `parameter${folderPath(stackName, folder)}*` });
    return allow(['ssm:GetParameters'], folders.map(arnOf));
  };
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
    ],
    probe: [rows(readAndWrite), secrets('gemini'), sendTo(...both)],
    // It reads a project's key only to remove it from what applications report.
    work: [
      rows(readAndWrite),
      secrets('slack', 'gemini'),
      sendTo(...both),
      allow(['sns:Publish'], [pageTopic.topicArn]),
    ],
    http: [
      rows(['GetItem'], [PARTITIONS.target, PARTITIONS.scope, PARTITIONS.traffic, PARTITIONS.tick]),
      rows(readAndWrite, [`${PARTITIONS.client}#*`]),
      secrets('inbound'),
      sendTo(queues.work),
    ],
  };
  for (const [part, { role }] of Object.entries(functions)) {
    for (const statement of statements[part as Part]) role.addToPrincipalPolicy(statement);
    if (part === 'tick') continue;
    Validations.of(role).acknowledge({
      id: 'AwsSolutions-IAM5',
      reason: 'The only wildcard is a folder of this monitor’s own secrets, which has one for each project.',
    });
  }
}
