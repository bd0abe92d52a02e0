import { execFile } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { CreateTableCommand } from '@aws-sdk/client-dynamodb';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startDatabase, TABLE_NAME } from '../../infra/local/database.ts';
import { serve } from '../../infra/local/serve.ts';
import { awsEnvironment, startAws, urlEvent } from '../support/aws.ts';
import { Desk } from '../support/cli.ts';
import { startFunction } from '../support/function.ts';
import { startReceivers } from '../support/receivers.ts';
import { refusal } from '../support/replies.ts';
import { FLASH, LITE, PAID, slackHeaders, words } from '../support/story.ts';
import { isAllowed, resolved, resourcesOf } from '../support/template.ts';

const desk = new Desk();
let template;
let world;
const all = (type) => resourcesOf(template, `AWS::${type}`);
const lambdaOf = (part) => all('Lambda::Function').find(({ Description }) => Description.endsWith(part));
const synth = (app) =>
  promisify(execFile)(process.execPath, [resolve(app)], { cwd: desk.folder, env: { ...desk.env, CDK_OUTDIR: 'out' } });

beforeAll(async () => {
  world = await desk.connect({ shop: { notify: 'page', models: { [FLASH]: PAID, [LITE]: PAID } } }, [
    { cause: 'rpd', model: FLASH },
  ]);
  const config = JSON.parse(readFileSync(join(desk.folder, 'quota-canary.yaml'), 'utf8'));
  desk.write('quota-canary.yaml', { ...config, heartbeatUrl: '$HEARTBEAT_URL' });
  await synth('dist/cdk/app.js');
  template = JSON.parse(readFileSync(join(desk.folder, 'out/quota-canary.template.json'), 'utf8'));
});
afterAll(() => desk.close());

describe('the stack', () => {
  it('keeps its table, under a fixed ID', () => {
    expect(all('DynamoDB::Table')).toMatchObject([
      {
        id: 'QuotaCanaryTable',
        DeletionPolicy: 'Retain',
        PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
        TimeToLiveSpecification: { AttributeName: 'expiresAt', Enabled: true },
      },
    ]);
  });

  it('runs Node 24 with kept logs and no reserved concurrency', () => {
    expect(all('Lambda::Function')).toHaveLength(4);
    for (const lambda of all('Lambda::Function')) {
      expect([lambda.Runtime, lambda.ReservedConcurrentExecutions]).toEqual(['nodejs24.x', undefined]);
      expect(template.Resources[lambda.LoggingConfig.LogGroup.Ref].Properties.RetentionInDays).toBe(30);
    }
  });

  it('bounds retries, and sends what fails to a dead-letter queue', () => {
    expect(all('Scheduler::Schedule')).toMatchObject([
      { ScheduleExpression: 'rate(1 minute)', Target: { RetryPolicy: { MaximumRetryAttempts: 1 } } },
    ]);
    expect(all('Lambda::EventSourceMapping')).toHaveLength(2);
    for (const { EventSourceArn, FunctionName, FunctionResponseTypes, ScalingConfig } of all(
      'Lambda::EventSourceMapping',
    )) {
      const queue = template.Resources[EventSourceArn['Fn::GetAtt'][0]].Properties;
      expect(queue.VisibilityTimeout).toBe(6 * template.Resources[FunctionName.Ref].Properties.Timeout);
      expect([queue.RedrivePolicy.maxReceiveCount, FunctionResponseTypes]).toEqual([5, ['ReportBatchItemFailures']]);
      expect(ScalingConfig.MaximumConcurrency).toBeLessThanOrEqual(4);
    }
  });

  it('has three alarms, one of which takes silence for failure', () => {
    expect(
      all('CloudWatch::Alarm').map(({ TreatMissingData, AlarmActions }) => [TreatMissingData, AlarmActions.length]),
    ).toEqual([
      ['breaching', 1],
      ['ignore', 1],
      ['notBreaching', 1],
    ]);
  });

  it('keeps Gemini’s keys, Slack’s token and the ledger from the public function', () => {
    const may = (service, action, input) => isAllowed(template, lambdaOf('http'), { service, action, input });
    const reads = (name) => may('ssm', 'GetParameters', { Names: [`/quota-canary/${name}`] });
    expect(
      [
        'inbound/SLACK_SIGNING_SECRET',
        'gemini/GEMINI_API_KEY_SHOP',
        'slack/SLACK_BOT_TOKEN',
        'outbound/WEBHOOK_URL',
      ].map(reads),
    ).toEqual([true, false, false, false]);
    expect(may('dynamodb', 'PutItem', { TableName: 'QuotaCanaryTable', Item: { pk: { S: 'target' } } })).toBe(false);
    expect(JSON.stringify(template)).not.toContain('sandbox-');
  });

  it('gives its address with no slash at the end', () => {
    const [{ id }] = all('Lambda::Url');
    const host = { 'Fn::Select': [2, { 'Fn::Split': ['/', { 'Fn::GetAtt': [id, 'FunctionUrl'] }] }] };
    expect(template.Outputs.Url.Value).toEqual({ 'Fn::Join': ['', ['https://', host]] });
  });

  it('passes cdk-nag in a user’s own app', { tags: 'slow' }, async () => {
    expect((await synth('test/support/nagged-app.mjs')).stdout).toContain('synthesised');
  });
});

it('the synthesised bundles go from tick to alert to slash command, within their roles', async () => {
  const database = desk.keep(await startDatabase());
  const {
    id: TableName,
    AttributeDefinitions,
    KeySchema,
    GlobalSecondaryIndexes,
    BillingMode,
  } = all('DynamoDB::Table')[0];
  await database.client.send(
    new CreateTableCommand({ TableName, AttributeDefinitions, KeySchema, GlobalSecondaryIndexes, BillingMode }),
  );
  const aws = desk.keep(await startAws(database.endpoint));
  const real = (value) => resolved(value, template, aws.url);
  for (const { Name, Value } of all('SSM::Parameter')) aws.parameters.set(Name, { Value: real(Value) });

  Object.assign(desk.env, awsEnvironment(aws, 'person'));
  const { pagerDuty, webhook, settings } = await startReceivers(desk);
  const beats = [];
  const heartbeat = desk.keep(await serve(({ url }) => new Response(String(beats.push(url)))));
  desk.addToEnv(
    `${settings}HEARTBEAT_URL=${heartbeat.url}/secret\nQUOTA_CANARY_TOKEN_SHOP=sandbox-token\nQUOTA_CANARY_READ_TOKEN=sandbox-read`,
  );
  expect((await desk.run(['doctor', '--deployed'])).out).toMatch(/✗ Secrets in SSM[\s\S]*✗ Last tick/);
  const copied = await desk.run(['secrets']);
  expect(copied.out.match(/Stored/g)).toHaveLength(10);
  expect(copied.out + copied.err).not.toContain('sandbox');

  const lambdas = {};
  for (const part of ['tick', 'probe', 'work', 'http']) {
    const { Code, Environment } = lambdaOf(part);
    const file = join(desk.folder, 'out', `asset.${Code.S3Key.replace('.zip', '')}`, 'index.mjs');
    lambdas[part] = desk.keep(
      await startFunction(file, {
        ...real(Environment.Variables),
        ...awsEnvironment(aws, part),
        SLACK_API_URL: `${world.slackUrl}/api/`,
      }),
    );
  }
  const isReady = ({ visibleAt }) => visibleAt <= Date.now();
  const drain = async () => {
    for (let next = aws.messages.find(isReady); next; next = aws.messages.find(isReady)) {
      const batch = aws.messages.filter((message) => message.queue === next.queue && isReady(message)).slice(0, 10);
      aws.messages = aws.messages.filter((message) => !batch.includes(message));
      const source = all('Lambda::EventSourceMapping').find(({ EventSourceArn }) =>
        next.queue.endsWith(EventSourceArn['Fn::GetAtt'][0]),
      );
      const part = template.Resources[source.FunctionName.Ref].Properties.Description.split(' ')[1];
      const Records = batch.map(({ messageId, body }) => ({ messageId, body, eventSource: 'aws:sqs' }));
      expect((await lambdas[part].invoke({ Records })).result).toEqual({ batchItemFailures: [] });
    }
  };
  const request = async (...args) => {
    const { result } = await lambdas.http.invoke(urlEvent(...args));
    await drain();
    return result;
  };

  await lambdas.tick.invoke({});
  await drain();
  expect(world.slack.messages.map(words)).toEqual([expect.stringContaining('Daily request quota used up')]);
  expect(aws.published.map(({ Message }) => JSON.parse(Message))).toMatchObject([{ state: 'opened', cause: 'rpd' }]);
  expect([pagerDuty.actions, webhook.types, beats]).toEqual([
    ['trigger'],
    ['incident.opened'],
    [`${heartbeat.url}/secret`],
  ]);
  const [{ Namespace, MetricName, Dimensions }] = all('CloudWatch::Alarm');
  expect(JSON.parse(lambdas.tick.log)).toMatchObject({
    _aws: { CloudWatchMetrics: [{ Namespace }] },
    [MetricName]: 0,
    [Dimensions[0].Name]: Dimensions[0].Value,
  });

  for (const text of ['status', 'check lite', 'report this week', 'mute shop 1h', 'evidence 3.8']) {
    const body = new URLSearchParams({
      command: '/quota',
      text,
      user_id: 'U1',
      response_url: `${world.slackUrl}/commands/${text}`,
    }).toString();
    expect((await request('POST', '/slack', slackHeaders(body, Date.now()), body)).statusCode).toBe(200);
  }
  expect(world.slack.answers.map(words).join('\n')).toMatch(
    /1 failing[\s\S]*small request passed[\s\S]*Quota health[\s\S]*is muted[\s\S]*Evidence/,
  );
  const bearer = { authorization: 'Bearer sandbox-token' };
  const seen = JSON.stringify({ project: 'shop', model: LITE, ...refusal('rpd') });
  expect((await request('POST', '/v1/observations', bearer, seen)).statusCode).toBe(202);
  expect(JSON.parse((await request('GET', `/v1/gate/shop/${LITE}?client=a`, bearer)).body).state).toBe('paused');
  expect((await request('GET', '/healthz')).statusCode).toBe(200);
  expect((await request('GET', `//v1/gate/shop/${LITE}`, bearer)).statusCode).toBe(200);
  expect((await request('POST', '//v1/observations', bearer, seen)).statusCode).toBe(202);
  expect((await request('POST', '//slack', {}, 'unsigned')).statusCode).toBe(401);
  const { search } = new URL((await desk.run(['dashboard', '--deployed'])).out);
  const { statusCode, cookies } = await request('GET', `/${search}`);
  expect([statusCode, cookies]).toEqual([303, [expect.stringContaining('Secure')]]);
  const page = async (path, headers) => {
    const event = urlEvent('GET', path, { 'accept-encoding': 'gzip', ...headers });
    const { result } = await lambdas.http.invoke({ ...event, cookies: [cookies[0].split(';')[0]] });
    return gunzipSync(Buffer.from(result.body, 'base64')).toString();
  };
  expect(words(world.slack.messages[0])).toContain(`https://abc.lambda-url.us-east-1.on.aws/targets/shop/${FLASH}`);
  for (const path of ['/', `/targets/shop/${FLASH}`]) expect(await page(path)).toContain('Daily request quota used up');
  expect(await page(/\/reports\/[\d-]+/.exec(await page('/reports'))[0])).toContain('Quota health');
  expect(await page('/assets/app.js')).toContain('uplot');
  const reader = { authorization: 'Bearer sandbox-read' };
  expect(await page('/metrics', reader)).toContain('quota_canary_monitor_running 1');
  expect(JSON.parse(await page('/v1/status', reader))).toEqual(await desk.json(['status', '--deployed']));
  expect((await lambdas.work.invoke({ Records: [{ messageId: 'bad', body: '?' }] })).result).toEqual({
    batchItemFailures: [{ itemIdentifier: 'bad' }],
  });

  const made = aws.calls.filter(({ caller }) => caller !== 'person');
  expect(new Set(made.map(({ caller }) => caller)).size).toBe(4);
  expect(made.filter((call) => !isAllowed(template, lambdaOf(call.caller), call))).toEqual([]);
  const published = aws.published.splice(0);
  expect(await desk.run(['doctor', '--deployed', '--test-alert'])).toMatchObject({ code: 0 });
  expect(aws.published).toMatchObject(
    ['opened', 'recovered'].map((state) => ({
      TopicArn: published[0].TopicArn,
      Subject: expect.stringContaining(`${state}: This is a test`),
    })),
  );
  aws.parameters.delete('/quota-canary/outbound/PAGERDUTY_ROUTING_KEY');
  aws.parameters.set('/quota-canary/slack/SLACK_BOT_TOKEN', { Value: 'an old one', Type: 'SecureString' });
  expect((await desk.run(['doctor', '--deployed'])).out.replace(/\s+/g, ' ')).toMatch(
    /✗ Secrets in SSM: \S+PAGERDUTY_ROUTING_KEY not found. \S+SLACK_BOT_TOKEN not the same as here/,
  );
  expect(await desk.json(['status', '--deployed'])).toMatchObject([{ cause: 'rpd' }, { cause: 'rpd' }]);
});

it('synth refuses a bad config', async () => {
  desk.write('quota-canary.yaml', 'projects: { shop: { models: { a: { rdp: 5 } } } }');
  await expect(synth('dist/cdk/app.js')).rejects.toThrow('did you mean rpd?');
});

it('synth refuses to go on with no config', async () => {
  rmSync(join(desk.folder, 'quota-canary.yaml'));
  await expect(synth('dist/cdk/app.js')).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining('-c config=FILE'),
  });
});

it('a large monitor’s tick packs its secrets within its role, and the public function reads the packs', {
  tags: 'slow',
}, async () => {
  const names = Array.from({ length: 600 }, (_, n) => `p${n}`);
  const projects = Object.fromEntries(names.map((name) => [name, { models: { [FLASH]: PAID } }]));
  desk.write('quota-canary.yaml', { slack: { channel: 'C0MAIN' }, projects });
  await synth('dist/cdk/app.js');
  template = JSON.parse(readFileSync(join(desk.folder, 'out/quota-canary.template.json'), 'utf8'));
  const aws = desk.keep(await startAws(desk.keep(await startDatabase()).endpoint));
  const start = async (part) => {
    const { Code, Environment } = lambdaOf(part);
    const file = join(desk.folder, 'out', `asset.${Code.S3Key.replace('.zip', '')}`, 'index.mjs');
    const variables = { ...resolved(Environment.Variables, template, aws.url), TABLE_NAME };
    return desk.keep(await startFunction(file, { ...variables, ...awsEnvironment(aws, part) }));
  };
  await (await start('tick')).invoke({});
  await (await start('http')).invoke(urlEvent('GET', `/v1/gate/p0/${FLASH}`, { authorization: 'Bearer none' }));
  const calls = aws.calls.filter(({ service }) => service === 'ssm');
  expect(calls.filter(({ action }) => action === 'PutParameter')).toHaveLength(4);
  expect(calls.find(({ caller }) => caller === 'http').input.Names).toEqual(['/quota-canary/inbound/packs/index']);
  expect(calls.filter((call) => !isAllowed(template, lambdaOf(call.caller), call))).toEqual([]);
  const overwrite = {
    service: 'ssm',
    action: 'PutParameter',
    input: { Name: '/quota-canary/gemini/GEMINI_API_KEY_P0' },
  };
  expect(isAllowed(template, lambdaOf('tick'), overwrite)).toBe(false);
});
