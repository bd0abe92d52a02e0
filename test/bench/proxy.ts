import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, createServer, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { quantile } from '../../functions/common/numbers.ts';
import { listen } from '../../infra/local/listen.ts';
import { serve } from '../../infra/local/serve.ts';
import { sandboxToken } from '../../infra/sandbox/world.ts';
import { Desk, proxyArgs } from '../support/cli.ts';
import { FLASH, Story } from '../support/story.ts';
import { goal, show, timed } from './show.ts';

// With $LITELLM naming LiteLLM's command, its proxy is timed too. Memory is read from /proc, so this needs Linux.

const CALLS = 2000;
const CALLS_IN_A_TURN = 100;
const STREAMS = 500;
const MB = 1024 * 1024;
const GENERATE = `/v1beta/models/${FLASH}:generateContent`;
const PROMPT = JSON.stringify({ contents: [{ role: 'user', parts: [{ text: 'word '.repeat(400) }] }] });
const ANSWER = JSON.stringify({
  candidates: [{ content: { role: 'model', parts: [{ text: 'word '.repeat(200) }] }, finishReason: 'STOP' }],
  usageMetadata: { promptTokenCount: 400, candidatesTokenCount: 200, totalTokenCount: 600 },
});
const agent = new Agent({ keepAlive: true });

async function post(url, body, headers) {
  const [reply] = await once(
    request(url, { method: 'POST', agent, headers: { 'content-type': 'application/json', ...headers } }).end(body),
    'response',
  );
  const answer = await text(reply);
  if (reply.statusCode !== 200 || !answer.includes('word'))
    throw new Error(`${url} answered ${reply.statusCode}: ${answer.slice(0, 300)}`);
}

/** Holds every stream open until all have been received, and then sends each 20 more events. */
function startGoogle() {
  const streams = [];
  const answer = async (incoming, response) => {
    await once(incoming.resume(), 'end');
    if (!incoming.url.includes('alt=sse')) return response.setHeader('content-type', 'application/json').end(ANSWER);
    response.write(`data: ${ANSWER}\r\n\r\n`);
    if (streams.push(response) < STREAMS) return;
    for (let round = 0; round < 20; round++, await sleep(100))
      for (const stream of streams) stream.write(`data: ${ANSWER}\r\n\r\n`);
    for (const stream of streams.splice(0)) stream.end();
  };
  return listen(createServer({ requestTimeout: 0 }, answer));
}

async function startLiteLlm(desk, google) {
  const params = { model: `gemini/${FLASH}`, api_key: 'dummy', api_base: `${google.url}/v1beta` };
  desk.write('litellm.yaml', {
    model_list: [{ model_name: FLASH, litellm_params: params }],
    litellm_settings: { telemetry: false },
  });
  const free = await serve(() => new Response());
  await free.close();
  const args = [
    '--config',
    'litellm.yaml',
    '--host',
    '127.0.0.1',
    '--port',
    new URL(free.url).port,
    '--telemetry',
    'False',
  ];
  const env = {
    ...desk.env,
    LITELLM_LOCAL_MODEL_COST_MAP: 'True',
    LITELLM_LOCAL_BLOG_POSTS: 'True',
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: 'True',
  };
  const child = spawn(process.env.LITELLM, args, { cwd: desk.folder, env, stdio: 'ignore' });
  desk.keep({ close: () => child.kill('SIGKILL') });
  while (!(await fetch(`${free.url}/health/liveliness`).catch(() => undefined))) {
    if (child.exitCode !== null) throw new Error('LiteLLM did not start.');
    await sleep(250);
  }
  return { url: free.url, child };
}

function peakMb({ pid }) {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}

export async function proxy() {
  const desk = new Desk();
  const [google, monitor] = [
    desk.keep(await startGoogle()),
    desk.keep(await serve(new Story({ start: Date.now() + 240_000 }).app.fetch)),
  ];
  desk.env.QUOTA_CANARY_TOKEN_SHOP = sandboxToken('shop');
  const startOurs = async () => {
    const run = desk.start([...proxyArgs(monitor.url, google.url), '--port', '0']);
    await once(run.child.stdout, 'data');
    return Object.assign(run, { url: /http:\S+/.exec(run.out)[0] });
  };
  const routes = {
    direct: google,
    'quota-canary': await startOurs(),
    ...(process.env.LITELLM && { LiteLLM: await startLiteLlm(desk, google) }),
  };
  const times = Object.fromEntries(Object.keys(routes).map((name) => [name, []]));
  // In turns of many calls, so that one proxy's work after its reply does not slow the next one's call.
  for (let turn = 0; turn < CALLS / CALLS_IN_A_TURN; turn++)
    for (const [name, { url }] of Object.entries(routes))
      for (let call = 0; call < CALLS_IN_A_TURN; call++)
        times[name].push((await timed(() => post(url + GENERATE, PROMPT))).ms);
  const added = (name, share = 0.5) => quantile(times[name], share) - quantile(times.direct, share);
  const proxies = Object.keys(routes).slice(1);
  show(`Time added to one call, over ${CALLS}`, [
    ['', 'Median, ms', '99th percentile', 'Peak MB'],
    ...proxies.map((name) => [
      name,
      added(name).toFixed(2),
      added(name, 0.99).toFixed(2),
      peakMb(routes[name].child).toFixed(0),
    ]),
  ]);

  const loads = [];
  for (const bytes of [2048, MB, 20 * MB]) {
    const [ours, body] = [await startOurs(), Buffer.alloc(bytes, 'a')];
    const url = `${ours.url}/v1beta/models/${FLASH}:streamGenerateContent?alt=sse`;
    const { ms } = await timed(() => Promise.all(Array.from({ length: STREAMS }, () => post(url, body))));
    loads.push([bytes / 1024, ms / 1000, peakMb(ours.child)]);
    await ours.stop();
  }
  agent.destroy();
  await desk.close();
  show(`${STREAMS} streams at once`, [
    ['Each request, KB', 'Seconds', 'Peak MB'],
    ...loads.map((row) => row.map((one) => one.toFixed(0))),
  ]);
  show('', [
    goal('Median time added, ms', added('quota-canary'), 2),
    goal('Peak memory, MB', Math.max(...loads.map(([, , megabytes]) => megabytes)), 150, 0),
    ...(routes.LiteLLM
      ? [goal('As a share of LiteLLM’s added time', added('quota-canary') / added('LiteLLM'), 0.2)]
      : []),
  ]);
}
