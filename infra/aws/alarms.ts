import { Duration, Stack } from 'aws-cdk-lib';
import { Alarm, type AlarmProps, ComparisonOperator, Metric, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import type { Queue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { METRIC } from '../../functions/aws/metrics.ts';
import type { Config } from '../../functions/targets/fleet.ts';

/** Watches the watcher, through CloudWatch and SNS alone: none of it needs our Lambdas or Slack to work. */
export class Alarms extends Construct {
  readonly topic: Topic;

  constructor(scope: Construct, id: string, { config, deadLetters }: { config: Config; deadLetters: Queue }) {
    super(scope, id);
    this.topic = new Topic(this, 'Topic', { enforceSSL: true });
    // Enforcing TLS replaces the topic's default policy, which is what lets an account's alarms publish.
    this.topic.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
        actions: ['sns:Publish'],
        resources: [this.topic.topicArn],
        conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(this).account } },
      }),
    );
    if (config.alarmEmail) this.topic.addSubscription(new EmailSubscription(config.alarmEmail));

    const period = Duration.minutes(1);
    const ofTicks = (statistic: string): Metric =>
      new Metric({
        namespace: METRIC.namespace,
        metricName: METRIC.name,
        dimensionsMap: { [METRIC.dimension]: config.stackName },
        statistic,
        period,
      });
    this.#alarm('TicksStopped', {
      alarmDescription:
        'quota-canary has not run for 5 minutes, so Gemini is unwatched. Check its schedule and the tick function’s log.',
      metric: ofTicks('SampleCount'),
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      evaluationPeriods: 5,
      treatMissingData: TreatMissingData.BREACHING,
    });
    this.#alarm('Undelivered', {
      alarmDescription:
        'For 5 minutes, a quota-canary message has not reached Slack, or a probe that is due has not been sent. Run "quota-canary doctor --deployed" and "quota-canary status --deployed".',
      metric: ofTicks('Maximum'),
      // Two ticks can be two minutes apart, and the minute between them is no recovery.
      treatMissingData: TreatMissingData.IGNORE,
    });
    this.#alarm('DeadLetters', {
      alarmDescription:
        'A quota-canary job failed five times. Read the probe and work functions’ logs, then purge the dead-letter queue.',
      metric: deadLetters.metricApproximateNumberOfMessagesVisible({ period }),
      treatMissingData: TreatMissingData.NOT_BREACHING,
    });
  }

  #alarm(
    id: string,
    props: Omit<AlarmProps, 'threshold' | 'evaluationPeriods'> & { evaluationPeriods?: number },
  ): void {
    const alarm = new Alarm(this, id, { threshold: 1, evaluationPeriods: 1, ...props });
    alarm.addAlarmAction(new SnsAction(this.topic));
    alarm.addOkAction(new SnsAction(this.topic));
  }
}
