import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { quantile } from '../../functions/common/numbers.ts';
import { listen } from '../../infra/local/listen.ts';
import { Desk } from '../support/cli.ts';
import { refusal } from '../support/replies.ts';
import { FLASH, PAID } from '../support/story.ts';
import { goal, show, timed } from './show.ts';

// The built `run` command on the real clock, with one project that misbehaves and one whose alert is timed.

const SECONDS = 15;
const models = { [FLASH]: PAID };

async function until(isDone) {
  for (let waitedMs = 0; !isDone(); waitedMs += 10) {
    if (waitedMs > 120_000) throw new Error('Waited two minutes in vain.');
    await sleep(10);
  }
}

async function running(prepare, use) {
  const desk = new Desk();
  const world = await desk.connect({ noisy: { models }, quiet: { models } });
  appendFileSync(join(desk.folder, '.env'), 'QUOTA_CANARY_TOKEN_NOISY=noisy\nQUOTA_CANARY_TOKEN_QUIET=quiet\n');
  await prepare?.(desk, world);
  const run = desk.start(['run', '--port', '0']);
  await until(() => /127.0.0.1:\d+/.test(run.out));
  const url = /http:\S+\d/.exec(run.out)[0];
  const call = async (project, path, body) => {
    const init = {
      headers: { authorization: `Bearer ${project}` },
      method: body ? 'POST' : 'GET',
      body: JSON.stringify(body),
    };
    const response = await fetch(url + path, init);
    return { status: response.status, json: await response.json() };
  };
  const report = (project, cause) => call(project, '/v1/observations', { project, model: FLASH, ...refusal(cause) });
  const alerted = (project) => until(() => world.slack.messages.some(({ text }) => text.includes(project)));
  try {
    return await use({ call, report, alerted });
  } finally {
    await desk.close();
  }
}

/** Sends at a steady rate, and two thirds of the way through times the quiet project's alert. */
async function underLoad({ report, alerted }, aSecond, send) {
  const [requests, startedAt] = [[], performance.now()];
  const alert = sleep((2 * SECONDS * 1000) / 3).then(() =>
    timed(() => report('quiet', 'rpd').then(() => alerted('quiet'))),
  );
  for (let index = 0; index < SECONDS * aSecond; index++) {
    const waitMs = startedAt + (1000 * index) / aSecond - performance.now();
    if (waitMs > 0) await sleep(waitMs);
    requests.push(timed(() => send(index)));
  }
  const answers = await Promise.all(requests);
  const served = answers.filter(({ result }) => result.status < 300);
  return {
    alertMs: (await alert).ms,
    served: served.length / answers.length,
    p99: quantile(
      answers.map(({ ms }) => ms),
      0.99,
    ),
  };
}

async function withHangingAddress(desk, world) {
  const { url } = desk.keep(await listen(createServer(() => undefined)));
  const config = JSON.parse(readFileSync(join(desk.folder, 'quota-canary.yaml'), 'utf8'));
  config.projects.noisy = {
    baseUrl: url,
    models: Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`model-${n}`, PAID])),
  };
  desk.write('quota-canary.yaml', config);
  world.injector.faults.push({ cause: 'rpd', project: 'quiet', from: 0, until: Number.POSITIVE_INFINITY });
}

export async function load() {
  const polls = await running(undefined, async (monitor) => {
    await monitor.report('noisy', 'spend_window').then(() => monitor.alerted('noisy'));
    return underLoad(monitor, 200, (index) =>
      monitor.call('noisy', `/v1/gate/noisy/${FLASH}?client=worker-${index % 2000}`),
    );
  });
  const reports = await running(undefined, (monitor) => underLoad(monitor, 400, () => monitor.report('noisy', 'rpm')));
  const hanging = await running(withHangingAddress, ({ alerted }) => timed(() => alerted('quiet')));
  const row = (name, { served, p99, alertMs }) => [name, (100 * served).toFixed(0), p99.toFixed(0), alertMs.toFixed(0)];
  show('One project beside another, under "run"', [
    ['', 'Served, %', '99th percentile, ms', 'The other’s alert, ms'],
    row('2,000 clients, 200 polls a second', polls),
    row('400 reports a second', reports),
    ['500 targets behind a hanging address', '', '', hanging.ms.toFixed(0)],
  ]);
  show('', [
    goal('Longest wait for the other’s alert, s', Math.max(polls.alertMs, reports.alertMs, hanging.ms) / 1000, 5),
  ]);
}
