import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { DAY } from '../../functions/common/time.ts';
import { DynamoTable } from '../../functions/store/dynamo.ts';
import { openStore } from '../../functions/store/store.ts';
import { startDatabase, TABLE_NAME } from '../../infra/local/database.ts';
import { sandboxKey } from '../../infra/sandbox/gemini.ts';
import { SLACK_TOKEN } from '../../infra/sandbox/slack.ts';
import { awsEnvironment, startAws } from '../support/aws.ts';
import { it } from '../support/desk.ts';
import { startFunction } from '../support/function.ts';
import { configOf, FLASH, PAID, words } from '../support/story.ts';
import { ID, servedBy, TIER_1 } from '../support/usage.ts';
import { BUSY_REGION, expireOnce, ON_VERTEX } from '../support/vertex.ts';

const identityProvider = 'projects/123456/locations/global/workloadIdentityPools/pool/providers/lambda';

/** The built worker, with a config beside it as the stack puts it there. */
async function deploy(desk, project, { google, prepare, faults = [] } = {}) {
  const traffic = [{ from: Date.now() - 3 * DAY, until: Date.now() + DAY, perMinute: 3 }];
  const world = await desk.connect({ shop: project }, faults, { traffic, limits: { [ID]: TIER_1 } });
  const database = desk.keep(await startDatabase());
  const aws = desk.keep(await startAws(database.endpoint));
  aws.parameters.set('/quota-canary/gemini/GEMINI_API_KEY_SHOP', { Value: sandboxKey('shop'), Version: 1 });
  const folder = join(desk.folder, 'worker');
  cpSync('dist/lambda/worker', folder, { recursive: true });
  desk.write('worker/config.json', configOf({ shop: { ...project, baseUrl: world.geminiUrl } }, { google }));
  prepare?.(folder);
  const lambda = desk.keep(
    await startFunction(join(folder, 'index.mjs'), {
      ...awsEnvironment(aws, 'probe'),
      AWS_SESSION_TOKEN: 'session-secret',
      STACK_NAME: 'quota-canary',
      TABLE_NAME,
      PROBE_QUEUE_URL: `${aws.url}/probe`,
      WORK_QUEUE_URL: `${aws.url}/work`,
      GOOGLE_API_URL: world.googleUrl,
      SLACK_API_URL: `${world.slackUrl}/api/`,
    }),
  );
  const run = async (job) =>
    (await lambda.invoke({ Records: [{ messageId: '1', body: JSON.stringify([{ job, depth: 0 }]) }] })).result
      .batchItemFailures;
  return {
    world,
    aws,
    lambda,
    run,
    store: openStore(new DynamoTable(database.client, TABLE_NAME), Date.now, console.error),
  };
}

const CLOUD = { cloudProject: 'shop-123456', models: { [FLASH]: {} } };
const READ = { kind: 'usage', project: 'shop', replan: true };

it('the built worker signs in by federation with its role’s credentials, reads usage, and logs no secret when refused', async ({
  desk,
}) => {
  const { world, lambda, run, store } = await deploy(desk, CLOUD, { google: { identityProvider } });
  world.answerGoogle = (_, { body }) => ({ status: 400, body: { error: 'invalid_grant', error_description: body } });
  expect(await run(READ)).toEqual([]);
  expect(lambda.log).toContain('invalid_grant');
  expect(lambda.log + JSON.stringify([...(await store.posts.all())])).not.toContain('session-secret');

  world.answerGoogle = undefined;
  expect(await run(READ)).toEqual([]);
  const exchange = new URLSearchParams(world.googleRequests.findLast(({ url }) => url.endsWith('/v1/token')).body);
  expect(exchange.get('audience')).toBe(`//iam.googleapis.com/${identityProvider}`);
  expect(decodeURIComponent(exchange.get('subject_token'))).toMatch(
    /GetCallerIdentity.*Credential=probe\/.*session-secret/,
  );
  const { asOf, days } = await store.googleCounts.read(ID);
  expect(days.at(-1).requests.reduce((a, b) => a + b, 0)).toBe(servedBy(world.traffic, asOf, ID, days.at(-1)));
  expect((await store.targets.read(ID)).google).toEqual({ tier: 'tier1', ...TIER_1 });
});

it('the built worker signs in with the file that "secrets" has stored', async ({ desk }) => {
  const { aws, run, store } = await deploy(desk, CLOUD);
  desk.write('google.json', {
    type: 'authorized_user',
    client_id: 'id',
    client_secret: 'secret',
    refresh_token: 'refresh',
  });
  Object.assign(desk.env, awsEnvironment(aws, 'person'), { GOOGLE_APPLICATION_CREDENTIALS: 'google.json' });
  expect((await desk.run(['secrets'])).out).toContain('Stored /quota-canary/gemini/GOOGLE_APPLICATION_CREDENTIALS');
  expect(await run(READ)).toEqual([]);
  expect(await store.cloudProjects.read('shop')).toMatchObject({ tier: 'tier1', problem: null });
});

it('with no cloudProject, the worker runs without the code that signs in or reads', async ({ desk }) => {
  const removed = [];
  const prepare = (folder) => {
    for (const file of readdirSync(folder).filter((name) =>
      /GetCallerIdentity&Version|\/timeSeries/.test(readFileSync(join(folder, name), 'utf8')),
    )) {
      rmSync(join(folder, file));
      removed.push(file);
    }
  };
  const { world, run } = await deploy(desk, { models: { [FLASH]: PAID } }, { prepare });
  for (const job of [
    { kind: 'sweep', everything: true },
    { kind: 'probe', target: ID },
    { kind: 'report', replan: true },
  ])
    expect(await run(job)).toEqual([]);
  expect([removed.length, world.requests.length, world.googleRequests.length]).toEqual([2, 1, 0]);
});

it('the built worker probes Vertex AI by federation, renews its token, and names the location that works', {
  tags: 'slow',
}, async ({ desk }) => {
  const { world, aws, lambda, run } = await deploy(desk, ON_VERTEX, {
    google: { identityProvider },
    faults: [BUSY_REGION],
  });
  aws.parameters.clear();
  aws.parameters.set('/quota-canary/slack/SLACK_BOT_TOKEN', { Value: SLACK_TOKEN, Version: 1 });
  const signIns = expireOnce(world);
  for (const location of ['global', 'us-central1']) await run({ kind: 'probe', target: `${ID}@${location}` });
  const afterDueJobs = async () => {
    const due = aws.messages.filter(({ visibleAt }) => visibleAt <= Date.now());
    aws.messages = aws.messages.filter((message) => !due.includes(message));
    await lambda.invoke({ Records: due });
    return world.slack.messages.map(words).join();
  };
  await expect.poll(afterDueJobs, { timeout: 60_000, interval: 300 }).toMatch(/The location global works/);
  expect([world.slack.messages.length, signIns()]).toEqual([1, 2]);
});
