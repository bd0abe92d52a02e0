import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { BOUNDED } from './client-config.ts';

/** The lease on an incident leaves time for one retry. */
const client = new SNSClient({ ...BOUNDED, maxAttempts: 2 });

export async function publish(topicArn: string, page: { state: string; title: string }): Promise<void> {
  // SNS takes a subject of under 100 plain characters.
  const subject = `${page.state}: ${page.title}`.replace(/[^ -~]/g, '?').slice(0, 99);
  const attributes = { state: { DataType: 'String', StringValue: page.state } };
  await client.send(
    new PublishCommand({
      TopicArn: topicArn,
      Subject: subject,
      Message: JSON.stringify(page),
      MessageAttributes: attributes,
    }),
  );
}
