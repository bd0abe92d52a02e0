import { Duration, Fn, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { AttributeType, BillingMode, type CfnTable, ProjectionType, Table } from 'aws-cdk-lib/aws-dynamodb';
import { PolicyDocument, PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { FunctionUrlAuthType, type Function as Lambda } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { Schedule, ScheduleExpression } from 'aws-cdk-lib/aws-scheduler';
import { LambdaInvoke } from 'aws-cdk-lib/aws-scheduler-targets';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { Construct } from 'constructs';
import { workLambdasFor } from '../../functions/aws/bulkhead.ts';
import type { Environment } from '../../functions/aws/environment.ts';
import { type Deployment, deploymentPath } from '../../functions/aws/parameters.ts';
import { clamp, sum } from '../../functions/common/numbers.ts';
import { dailyBudget } from '../../functions/probing/budget.ts';
import { DUE_INDEX, TTL_ATTRIBUTE } from '../../functions/store/layout.ts';
import type { Config } from '../../functions/targets/fleet.ts';
import { withAssumedLimit } from '../../functions/targets/limits.ts';
import { loadConfig, requireChannels } from '../local/config-file.ts';
import { Alarms } from './alarms.ts';
import { grantAccess } from './grants.ts';
import { MonitorFunction, type Part, TIMEOUT_SECONDS } from './monitor-function.ts';

export interface QuotaCanaryProps {
  /** The config file, which is checked at synth. Default: quota-canary.yaml in the current folder. */
  readonly config?: string;
  /** Fixed, so that moving the construct keeps the data. Give another only for a second monitor in one stack. */
  readonly tableLogicalId?: string;
}

const PROBES_A_MINUTE_FOR_EACH_LAMBDA = 20;

/** Up to about 200 targets, the two queues leave room for the tick and Slack within a new account's limit of 10. */
function concurrencyFor({ targets }: Config): Record<'probe' | 'work', number> {
  const probesAMinute = sum(targets.map(withAssumedLimit).map(dailyBudget)) / 1440;
  return {
    probe: clamp(Math.ceil(probesAMinute / PROBES_A_MINUTE_FOR_EACH_LAMBDA), 4, 200),
    work: workLambdasFor({ targets }),
  };
}

/** The whole monitor. Its secrets are not part of it: `quota-canary secrets` puts them in SSM. */
export class QuotaCanary extends Construct {
  readonly config: Config;
  readonly table: Table;
  /** For the Slack app, the dashboard and applications. It has no slash at its end, so a path can be added. */
  readonly url: string;
  /** Hears when the monitor itself is in trouble. */
  readonly alarmTopic: Topic;
  /** Hears the openings and recoveries of projects with `notify: page`. */
  readonly pageTopic: Topic;

  constructor(scope: Construct, id: string, props: QuotaCanaryProps = {}) {
    super(scope, id);
    const config = loadConfig(props.config);
    requireChannels(config);
    this.config = config;
    this.table = this.#table(props.tableLogicalId ?? 'QuotaCanaryTable');
    this.pageTopic = new Topic(this, 'Pages', { enforceSSL: true });

    const secure = { encryption: QueueEncryption.SQS_MANAGED, enforceSSL: true };
    const deadLetters = new Queue(this, 'DeadLetters', { ...secure, retentionPeriod: Duration.days(14) });
    const queueFor = (part: 'probe' | 'work'): Queue =>
      new Queue(this, `${part}Queue`, {
        ...secure,
        visibilityTimeout: Duration.seconds(6 * TIMEOUT_SECONDS[part]),
        deadLetterQueue: { queue: deadLetters, maxReceiveCount: 5 },
      });
    const queues = { probe: queueFor('probe'), work: queueFor('work') };

    const environment: Environment = {
      STACK_NAME: config.stackName,
      TABLE_NAME: this.table.tableName,
      PROBE_QUEUE_URL: queues.probe.queueUrl,
      WORK_QUEUE_URL: queues.work.queueUrl,
      PAGE_TOPIC_ARN: this.pageTopic.topicArn,
    };
    const functionFor = (part: Part): MonitorFunction => new MonitorFunction(this, part, { config, environment });
    const functions = {
      tick: functionFor('tick'),
      probe: functionFor('probe'),
      work: functionFor('work'),
      http: functionFor('http'),
    };
    grantAccess(functions, { config, table: this.table, queues, pageTopic: this.pageTopic });

    const concurrency = concurrencyFor(config);
    for (const part of ['probe', 'work'] as const) {
      // Capped here and not by reserving concurrency, which fails on a new account.
      // A message of probes is a batch already.
      const options = {
        batchSize: part === 'probe' ? 4 : 10,
        reportBatchItemFailures: true,
        maxConcurrency: concurrency[part],
      };
      functions[part].lambda.addEventSource(new SqsEventSource(queues[part], options));
    }

    this.#everyMinute(functions.tick.lambda);

    // Slack cannot sign AWS requests. Each route checks a signature or a token of its own.
    const { url } = functions.http.lambda.addFunctionUrl({ authType: FunctionUrlAuthType.NONE });
    this.url = `https://${Fn.select(2, Fn.split('/', url))}`;
    functions.work.lambda.addEnvironment('FUNCTION_URL' satisfies keyof Environment, this.url);
    const deployment: Deployment = {
      table: this.table.tableName,
      url: this.url,
      roleArn: functions.probe.role.roleArn,
      pageTopicArn: this.pageTopic.topicArn,
    };
    new StringParameter(this, 'Deployment', {
      parameterName: deploymentPath(config.stackName),
      stringValue: JSON.stringify(deployment),
    });
    this.alarmTopic = new Alarms(this, 'Alarms', { config, deadLetters }).topic;
  }

  #everyMinute(tick: Lambda): void {
    // The next tick does whatever a lost one would have done.
    const maxEventAge = Duration.minutes(1);
    tick.configureAsyncInvoke({ retryAttempts: 0, maxEventAge });
    const role = new Role(this, 'ScheduleRole', {
      assumedBy: new ServicePrincipal('scheduler.amazonaws.com', {
        conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(this).account } },
      }),
      inlinePolicies: {
        Tick: new PolicyDocument({
          statements: [new PolicyStatement({ actions: ['lambda:InvokeFunction'], resources: [tick.functionArn] })],
        }),
      },
    });
    new Schedule(this, 'EveryMinute', {
      schedule: ScheduleExpression.rate(Duration.minutes(1)),
      target: new LambdaInvoke(tick, { retryAttempts: 1, maxEventAge, role: role.withoutPolicyUpdates() }),
    });
  }

  #table(logicalId: string): Table {
    const table = new Table(this, 'Table', {
      partitionKey: { name: 'pk', type: AttributeType.STRING },
      sortKey: { name: 'sk', type: AttributeType.STRING },
      billingMode: BillingMode.PAY_PER_REQUEST,
      timeToLiveAttribute: TTL_ATTRIBUTE,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      removalPolicy: RemovalPolicy.RETAIN,
    });
    table.addGlobalSecondaryIndex({
      indexName: DUE_INDEX.name,
      partitionKey: { name: DUE_INDEX.partitionKey, type: AttributeType.STRING },
      sortKey: { name: DUE_INDEX.sortKey, type: AttributeType.NUMBER },
      projectionType: ProjectionType.INCLUDE,
      nonKeyAttributes: DUE_INDEX.projected,
    });
    (table.node.defaultChild as CfnTable).overrideLogicalId(logicalId);
    return table;
  }
}
