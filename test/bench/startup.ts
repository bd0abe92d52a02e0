import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { quantile } from '../../functions/common/numbers.ts';
import { lambdaBundle } from '../../infra/bundles.ts';
import { SIGNING_SECRET } from '../../infra/sandbox/world.ts';
import { awsEnvironment, startAws, urlEvent } from '../support/aws.ts';
import { Desk } from '../support/cli.ts';
import { startFunction } from '../support/function.ts';
import { refusal } from '../support/replies.ts';
import { configOf, manyProjects, slackHeaders } from '../support/story.ts';
import { goal, show, timed } from './show.ts';

const RUNS = 21;

/** Median times, taking turns so that a busy moment hits all alike. */
async function race(contenders) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let run = 0; run < RUNS; run++) {
    for (const [name, work] of Object.entries(contenders)) times[name].push((await timed(work)).ms);
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, quantile(all, 0.5)]));
}

async function slackTimes(desk) {
  const aws = desk.keep(await startAws());
  aws.parameters.set('/bench/inbound/SLACK_SIGNING_SECRET', { Value: SIGNING_SECRET, Version: 1 });
  const environment = { ...awsEnvironment(aws, 'bench'), STACK_NAME: 'bench', WORK_QUEUE_URL: `${aws.url}/work` };
  cpSync('dist/lambda/http', join(desk.folder, 'ours'), { recursive: true });
  desk.write('ours/config.json', configOf(manyProjects(5000)));
  desk.write('bare.mjs', 'export const handler = async () => ({ statusCode: 200 });');
  await build(lambdaBundle('test/bench/bolt-app.mjs', join(desk.folder, 'bolt')));
  const body =
    'command=%2Fquota&text=status&user_id=U1&team_id=T1&channel_id=C1&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2F1';
  const answering = (file) => async () => {
    const lambda = await startFunction(join(desk.folder, file), environment);
    const { result } = await lambda.invoke(urlEvent('POST', '/slack', slackHeaders(body, Date.now()), body));
    lambda.close();
    if (result.statusCode !== 200) throw new Error(`${file} answered ${result.statusCode}.`);
  };
  const times = await race({
    bare: answering('bare.mjs'),
    ours: answering('ours/index.mjs'),
    bolt: answering('bolt/index.mjs'),
  });
  if (aws.messages.length !== 2 * RUNS) throw new Error('A handler answered without queueing its command.');
  return times;
}

export async function startup() {
  const desk = new Desk();
  desk.write('empty.mjs', '');
  const { body } = refusal('rpd');
  const cli = await race({
    bare: () => desk.start([], '', 'empty.mjs').ended,
    explain: () => desk.run(['explain'], body),
  });
  const slack = await slackTimes(desk);
  await desk.close();
  show('From the start of the process, median ms', [
    ['', 'Bare node', 'quota-canary', 'Bolt'],
    ['explain', cli.bare.toFixed(0), cli.explain.toFixed(0), ''],
    ['A slash command’s 200', slack.bare.toFixed(0), slack.ours.toFixed(0), slack.bolt.toFixed(0)],
  ]);
  show('', [
    goal('explain above bare node, ms', cli.explain - cli.bare, 150, 0),
    goal('The 200 above bare node, as a share of Bolt’s', (slack.ours - slack.bare) / (slack.bolt - slack.bare), 0.5),
  ]);
}
