// The least that a Bolt app must do to match our handler: read the signing secret, queue the command, answer.
import { SendMessageBatchCommand, SQSClient } from '@aws-sdk/client-sqs';
import { GetParametersCommand, SSMClient } from '@aws-sdk/client-ssm';
import bolt from '@slack/bolt';

const sqs = new SQSClient();
const ssm = new SSMClient();

export async function handler(event, context) {
  const Names = [`/${process.env.STACK_NAME}/inbound/SLACK_SIGNING_SECRET`];
  const {
    Parameters: [secret],
  } = await ssm.send(new GetParametersCommand({ Names, WithDecryption: true }));
  const receiver = new bolt.AwsLambdaReceiver({ signingSecret: secret.Value });
  // With `authorize`, Bolt makes no call to Slack of its own.
  const app = new bolt.App({
    receiver,
    authorize: async () => ({ botToken: 'xoxb-dummy', botId: 'B1', botUserId: 'U0' }),
  });
  app.command('/quota', async ({ command, ack }) => {
    const Entries = [{ Id: '0', MessageBody: JSON.stringify(command), DelaySeconds: 0 }];
    await sqs.send(new SendMessageBatchCommand({ QueueUrl: process.env.WORK_QUEUE_URL, Entries }));
    await ack();
  });
  return (await receiver.start())(event, context);
}
