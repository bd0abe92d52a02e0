import { SSMClient } from '@aws-sdk/client-ssm';
import { expect, it } from 'vitest';
import { SsmSecrets } from '../../functions/aws/secrets.ts';
import { startAws } from '../support/aws.ts';

it('a rotated key is in use a minute later, and an unchanged one is not decrypted again', async () => {
  const aws = await startAws();
  const client = new SSMClient({
    endpoint: aws.url,
    region: 'us-east-1',
    credentials: { accessKeyId: 'test', secretAccessKey: 'dummy' },
  });
  let now = 1e12;
  const secrets = new SsmSecrets(client, 'stack', () => now);
  const aMinuteLater = () => {
    now += 60_000;
    return secrets.get('GEMINI_API_KEY');
  };
  expect(await aMinuteLater()).toBeUndefined();
  aws.parameters.set('/stack/gemini/GEMINI_API_KEY', { Value: 'old', Version: 1 });
  expect([await aMinuteLater(), await aMinuteLater(), await aMinuteLater()]).toEqual(['old', 'old', 'old']);
  aws.parameters.set('/stack/gemini/GEMINI_API_KEY', { Value: 'new', Version: 2 });
  expect(await aMinuteLater()).toBe('new');
  expect(aws.calls.filter(({ input }) => input.WithDecryption)).toHaveLength(3);
  await aws.close();
});
