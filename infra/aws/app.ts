import { fileURLToPath } from 'node:url';
import { Annotations, App, CfnOutput, Stack } from 'aws-cdk-lib';
import { UsageError } from '../../functions/common/usage-error.ts';
import { CONFIG_NAME, findConfig, loadConfig } from '../local/config-file.ts';
import { QuotaCanary } from './quota-canary.ts';

const EXAMPLE = fileURLToPath(new URL('../../quota-canary.example.yaml', import.meta.url));

function define(app: App): void {
  const own = findConfig(app.node.tryGetContext('config'));
  const config = own ?? EXAMPLE;
  const stack = new Stack(app, loadConfig(config).stackName, {
    description: 'Watches Gemini API quotas, and alerts in Slack.',
  });
  if (!own)
    Annotations.of(stack).addWarningV2(
      'quota-canary:example',
      `There is no ${CONFIG_NAME} here, so this stack has the example config. Run "npx quota-canary init" before you deploy.`,
    );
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
