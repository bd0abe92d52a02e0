import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'dotenv';
import { expect, vi } from 'vitest';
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
  const world = { now: 0, sent: [], table: new MemoryTable() };
  const now = () => world.now;
  const lambdas = [0, 1, 2, 3].map(() => new Bulkhead(openStore(world.table, now, expect.unreachable), 4, now));
  world.send = (lambda, service) =>
    lambdas[lambda].around(service, () => new Promise((reply) => world.sent.push(reply)))('');
  world.hang = async (lambda, service) => {
    const before = world.sent.length;
    void world.send(lambda, service);
    await vi.waitFor(() => expect(world.sent).toHaveLength(before + 1), { timeout: 30_000, interval: 1 });
    world.now += 3000;
  };
  return world;
}

it('two services that hang leave a Lambda for the third, and a Lambda that waits anyway may send more', async () => {
  const { send, hang } = fourLambdas();
  await hang(0, 'slack');
  await hang(1, 'slack');
  await expect(send(2, 'slack')).rejects.toThrow('not sent yet');
  await hang(2, 'webhook');
  await expect(send(3, 'webhook')).rejects.toThrow('not sent yet');
  await hang(0, 'slack');
  await hang(3, 'pagerduty');
});

it('a send to a service that is only busy waits for room, and does not fail', async () => {
  const { send, sent } = fourLambdas();
  const replies = [0, 1, 2].map((lambda) => send(lambda, 'slack'));
  await sleep(120);
  expect(sent).toHaveLength(2);
  sent[0]('ok');
  await eventually(() => sent.length).toBe(3);
  for (const reply of sent) reply('ok');
  expect(await Promise.all(replies)).toEqual(['ok', 'ok', 'ok']);
});

it('neither Lambdas that died nor a table that fails stop a send', async () => {
  const world = fourLambdas();
  await world.hang(0, 'slack');
  await world.hang(1, 'slack');
  world.now += 30_000;
  await world.hang(2, 'slack');
  world.table.get = () => Promise.reject(new Error('Throttled'));
  const reply = world.send(3, 'slack');
  await eventually(() => world.sent.length).toBe(4);
  world.sent[3]('ok');
  expect(await reply).toBe('ok');
});

it('on the built workers, a Slack that hangs holds up no page and no webhook', async ({ desk }) => {
  const projects = Array.from({ length: 12 }, (_, n) => [
    `p${n}`,
    { notify: 'page', channel: `C0TEAM${n}`, models: { [FLASH]: PAID } },
  ]);
  const world = await desk.connect(Object.fromEntries(projects), [{ cause: 'rpd' }]);
  world.slack.handle = () => new Promise(() => undefined);
  const { pagerDuty, webhook, settings } = await startReceivers(desk);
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
  await eventually(() => [pagerDuty.open.size, webhook.events.length, aws.published.length]).toEqual([12, 12, 12]);
  const log = lambdas.map((lambda) => lambda.log).join('');
  expect(log).toContain('earlier sends have had no reply');
  expect(log).not.toMatch(/timeout/i);
});
