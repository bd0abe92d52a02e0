import { expect } from 'vitest';
import { awsEnvironment, startAws } from '../support/aws.ts';
import { it } from '../support/desk.ts';
import { FLASH, PAID } from '../support/story.ts';

const tokenPath = (project) => `/quota-canary/inbound/QUOTA_CANARY_TOKEN_${project}`;

async function account(desk, size) {
  const aws = desk.keep(await startAws());
  const projects = Array.from({ length: size }, (_, n) => [`p${n}`, { models: { [FLASH]: PAID } }]);
  desk.write('quota-canary.yaml', { projects: Object.fromEntries(projects) });
  Object.assign(desk.env, awsEnvironment(aws, 'person'), { GEMINI_API_KEY_P0: 'first-key' });
  return aws;
}

it('secrets names the tokens that are live only in SSM, and deletes them when asked', async ({ desk }) => {
  const aws = await account(desk, 101);
  desk.env.QUOTA_CANARY_TOKEN_P0 = 'kept-token';
  const others = ['/quota-canary/inbound/SLACK_SIGNING_SECRET', '/quota-canary/gemini/GEMINI_API_KEY_P1'];
  for (const path of [tokenPath('P1'), tokenPath('GONE'), ...others])
    aws.parameters.set(path, { Value: 'old-value', Version: 1 });
  const inPack = () => aws.parameters.get('/quota-canary/inbound/packs/0').Value;

  const { out } = await desk.run(['secrets']);
  expect(out).toContain(`live in SSM:\n  ${tokenPath('P1')}\n  ${tokenPath('GONE')}\nTo delete them, run`);
  expect(inPack()).toContain('old-value');

  const pruned = await desk.run(['secrets', '--prune']);
  expect(pruned.out).toMatch(/Already up to date: 2 secrets[\s\S]*Deleted 2 secrets/);
  const paths = [tokenPath('P1'), tokenPath('GONE'), tokenPath('P0'), ...others];
  expect(paths.map((path) => aws.parameters.has(path))).toEqual([false, false, true, true, true]);
  expect(inPack()).not.toContain('old-value');
  expect(out + pruned.out).not.toMatch(/old-value|kept-token|first-key/);
});

it('secrets still stores for someone who may only write', async ({ desk }) => {
  const aws = await account(desk, 1);
  aws.denied.add('GetParametersByPath');
  expect(await desk.run(['secrets'])).toMatchObject({ code: 0, err: expect.stringContaining('Cannot look for old') });
  expect([...aws.parameters.keys()]).toEqual(['/quota-canary/gemini/GEMINI_API_KEY_P0']);
});

it('secrets copies the variable of a gateway’s header, and refuses a webhook that could not be signed', async ({
  desk,
}) => {
  const aws = await account(desk, 1);
  const project = {
    baseUrl: 'https://gateway.example',
    headers: { 'x-auth': 'Bearer $GATEWAY' },
    models: { [FLASH]: PAID },
  };
  desk.write('quota-canary.yaml', { projects: { p0: project } });
  Object.assign(desk.env, { GATEWAY: 'gateway-value', WEBHOOK_URL: 'https://hooks.example' });
  expect(await desk.run(['secrets'])).toMatchObject({
    code: 2,
    err: expect.stringContaining('WEBHOOK_SECRET is not set'),
  });
  delete desk.env.WEBHOOK_URL;
  await desk.run(['secrets']);
  expect(aws.parameters.get('/quota-canary/gemini/GATEWAY').Value).toBe('gateway-value');
});
