import { App, CfnOutput, Stack } from 'aws-cdk-lib';
import { UsageError } from '../../functions/common/usage-error.ts';
import { CONFIG_NAME, findConfig, loadConfig } from '../local/config-file.ts';
import { QuotaCanary } from './quota-canary.ts';

function define(app: App): void {
  // An empty value is what "-c config=$UNSET" gives.
  const config = findConfig(app.node.tryGetContext('config') || undefined);
  if (!config)
    throw new UsageError(
      `There is no ${CONFIG_NAME} here, so there is no stack to deploy or destroy. Name your config with "-c config=FILE", or write one with "npx quota-canary init".`,
    );
  const stack = new Stack(app, loadConfig(config).stackName, {
    description: 'Watches Gemini API quotas, and alerts in Slack.',
  });
  const canary = new QuotaCanary(stack, 'Monitor', { config });
  const outputs = {
    Url: canary.url,
    TableName: canary.table.tableName,
    AlarmTopic: canary.alarmTopic.topicArn,
    PageTopic: canary.pageTopic.topicArn,
  };
  for (const [name, value] of Object.entries(outputs)) new CfnOutput(stack, name, { value });
}

try {
  define(new App());
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  process.stderr.write(`${error.message}\n`);
  process.exit(2);
}
