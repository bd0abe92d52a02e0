import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'dotenv';
import { expect } from 'vitest';
import { Bulkhead, workLambdasFor } from '../../functions/aws/bulkhead.ts';
import { secretPath } from '../../functions/aws/parameters.ts';
import { parseConfig } from '../../functions/config/parse.ts';
import { openStore } from '../../functions/store/store.ts';
import { startDatabase, TABLE_NAME } from '../../infra/local/database.ts';
import { MemoryTable } from '../../infra/sandbox/memory-table.ts';
import { awsEnvironment, startAws } from '../support/aws.ts';
import { eventually, it } from '../support/desk.ts';
import { startFunction } from '../support/function.ts';
import { startReceivers } from '../support/receivers.ts';
import { FLASH, PAID } from '../support/story.ts';

/** Four Lambdas on one table. A send lasts until the test calls its entry in `sent`. */
function fourLambdas() {
  const world = { now: 0, sent: [], logged: [], table: new MemoryTable() };
  const now = () => world.now;
  const host = () => ({
    store: openStore(world.table, now, expect.unreachable),
    now,
    log: (event) => world.logged.push(event),
  });
  const lambdas = [0, 1, 2, 3].map(() => new Bulkhead(host(), 4));
  world.send = (lambda, service) =>
    lambdas[lambda].during(service, () => new Promise((reply) => world.sent.push(reply)));
  world.start = async (lambda, service) => {
    const before = world.sent.length;
    const reply = world.send(lambda, service);
    await eventually(() => world.sent.length).toBe(before + 1);
    return { reply };
  };
  world.hang = async (lambda, service) => {
    await world.start(lambda, service);
    world.now += 3000;
  };
  return world;
}

const REFUSED = { ok: false, error: expect.stringContaining('not sent yet') };

it('two services that hang leave a Lambda for the third, and a Lambda that waits anyway may send more', async () => {
  const { send, hang } = fourLambdas();
  await hang(0, 'slack');
  await hang(0, 'webhook');
  await hang(1, 'slack');
  expect(await send(2, 'slack')).toEqual(REFUSED);
  await hang(2, 'pagerduty');
  expect(await send(3, 'webhook')).toEqual(REFUSED);
  await hang(0, 'slack');
});

it('a send to a service that is only busy waits for room, and goes anyway if it gets none', async () => {
  const world = fourLambdas();
  for (const lambda of [0, 1, 0, 0, 0]) await world.start(lambda, 'slack');
  const reply = world.send(2, 'slack');
  for (const answered of [2, 3]) {
    world.now += 1500;
    world.sent[answered]('ok');
    await sleep(120);
    expect(world.sent).toHaveLength(5);
  }
  world.now += 1000;
  await eventually(() => world.sent.length).toBe(6);
  world.sent[5]('ok');
  expect(await reply).toBe('ok');
});

it('a Lambda that has had its replies, or has died, leaves room', async () => {
  const world = fourLambdas();
  await world.hang(0, 'slack');
  await world.hang(1, 'slack');
  world.sent[0]('ok');
  await sleep(0);
  await world.hang(2, 'slack');
  expect(await world.send(3, 'slack')).toEqual(REFUSED);
  world.now += 25_000;
  await world.hang(3, 'slack');
});

it('a table that fails stops no send, and one that hangs holds back no result', async () => {
  const world = fourLambdas();
  const first = await world.start(0, 'slack');
  world.table.get = () => Promise.reject(new Error('Throttled'));
  const second = await world.start(1, 'slack');
  world.table.get = () => new Promise(() => undefined);
  for (const reply of world.sent) reply('ok');
  expect([await first.reply, await second.reply, world.logged]).toMatchObject(['ok', 'ok', [{ error: 'Throttled' }]]);
});

/** Has the built workers find a spent quota in each of some paged projects, taking jobs as SQS would hand them out. */
async function pageAll(desk, count, { slackHandle = (answer) => answer(), webhookOutage }) {
  const projects = Array.from({ length: count }, (_, n) => [
    `p${n}`,
    { notify: 'page', channel: `C0TEAM${n}`, models: { [FLASH]: PAID } },
  ]);
  const world = await desk.connect(Object.fromEntries(projects), [{ cause: 'rpd' }]);
  const handle = world.slack.handle.bind(world.slack);
  world.slack.handle = (...request) => slackHandle(() => handle(...request));
  const { pagerDuty, webhook, settings } = await startReceivers(desk);
  webhook.outage = webhookOutage;
  const aws = desk.keep(await startAws(desk.keep(await startDatabase()).endpoint));
  const read = (name) => readFileSync(join(desk.folder, name), 'utf8');
  for (const [name, Value] of Object.entries(parse(read('.env') + settings)))
    aws.parameters.set(secretPath('quota-canary', name), { Value, Version: 1 });
  const config = parseConfig(read('quota-canary.yaml'), 'test.yaml');
  cpSync('dist/lambda/worker', desk.folder, { recursive: true });
  desk.write('config.json', config);
  const environment = {
    ...awsEnvironment(aws, 'work'),
    STACK_NAME: 'quota-canary',
    TABLE_NAME,
    PROBE_QUEUE_URL: `${aws.url}/jobs`,
    WORK_QUEUE_URL: `${aws.url}/jobs`,
    PAGE_TOPIC_ARN: 'arn:pages',
    SLACK_API_URL: `${world.slackUrl}/api/`,
  };
  const start = async () => desk.keep(await startFunction(join(desk.folder, 'index.mjs'), environment));
  const lambdas = await Promise.all(Array.from({ length: workLambdasFor(config) }, start));

  const sweep = { job: { kind: 'sweep', everything: true }, depth: 0 };
  aws.messages.push({ messageId: '0', body: JSON.stringify([sweep]), visibleAt: 0 });
  const idle = [...lambdas];
  const poller = setInterval(() => {
    const Records = aws.messages.filter(({ visibleAt }) => visibleAt <= Date.now()).slice(0, 3);
    const lambda = Records.length > 0 && idle.pop();
    if (!lambda) return;
    aws.messages = aws.messages.filter((message) => !Records.includes(message));
    void lambda.invoke({ Records }).then(() => idle.push(lambda));
  }, 2);
  desk.keep({ close: () => clearInterval(poller) });
  await eventually(() => [pagerDuty.open.size, webhook.events.length, aws.published.length]).toEqual([
    count,
    webhookOutage ? 0 : count,
    count,
  ]);
  return { slack: world.slack, log: () => lambdas.map((lambda) => lambda.log).join('') };
}

it('on the built workers, a Slack that hangs holds up no page and no webhook', { tags: 'slow' }, async ({ desk }) => {
  const { log } = await pageAll(desk, 12, { slackHandle: () => new Promise(() => undefined) });
  expect(log()).not.toMatch(/timeout/i);
  await eventually(log).toContain('earlier sends have had no reply');
});

it('on the built workers, a Slack that is only busy gets each alert once', { tags: 'slow' }, async ({ desk }) => {
  const { slack } = await pageAll(desk, 30, { slackHandle: (answer) => sleep(400).then(answer) });
  await eventually(() => new Set(slack.messages.map(({ channel }) => channel)).size).toBe(30);
  expect(slack.messages).toHaveLength(30);
});

it('on the built workers, a webhook that hangs is kept to its share, and Slack gets every alert', {
  tags: 'slow',
}, async ({ desk }) => {
  const { slack, log } = await pageAll(desk, 12, { webhookOutage: new Promise(() => undefined) });
  await eventually(() => slack.messages.length).toBe(12);
  await eventually(log).toContain('"send to webhook","error":"not sent yet');
});
