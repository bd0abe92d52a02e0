import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { buffer, text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { listen } from '../../infra/local/listen.ts';
import { serve } from '../../infra/local/serve.ts';
import { startProxy } from '../../infra/proxy/server.ts';
import { sandboxToken } from '../../infra/sandbox/world.ts';
import { proxyArgs } from '../support/cli.ts';
import { eventually, it, serving } from '../support/desk.ts';
import { refusal } from '../support/replies.ts';
import { FLASH, Story } from '../support/story.ts';
import { quotaOf } from '../support/usage.ts';

const GENERATE = `/v1beta/models/${FLASH}:generateContent`;
const STREAM = `/v1beta/models/${FLASH}:streamGenerateContent?alt=sse`;
const PASSED = '{"candidates":[],"usageMetadata":{"promptTokenCount":7}}';
const MB = 1024 * 1024;
const digest = (bytes) => createHash('sha1').update(bytes).digest('hex');
const refuse = (response, cause) =>
  response.writeHead(refusal(cause).status).end(refusal(cause, { now: Date.now() }).body);

/** Waits between attempts pass a thousand times faster. */
function hurried(ms, callback, background) {
  const waiting = setTimeout(callback, background ? ms : ms / 1000);
  return () => clearTimeout(waiting);
}

/** The proxy between `answer` and a story's monitor. */
async function between(desk, answer, { story = new Story({ start: Date.now() }), path = '', timer = hurried } = {}) {
  const upstream = desk.keep(await listen(createServer(answer)));
  const monitor = desk.keep(await serve(story.app.fetch));
  const clock = { now: Date.now, random: Math.random, timer };
  const proxy = desk.keep(
    await startProxy({
      url: monitor.url,
      project: 'shop',
      token: sandboxToken('shop'),
      upstream: new URL(upstream.url + path),
      port: 0,
      clock,
    }),
  );
  const open = (target, options) =>
    request(proxy.url, { method: 'POST', path: target, ...options }).on('error', () => undefined);
  const post = (target, body = '{}', headers = {}) =>
    fetch(proxy.url + target, { method: 'POST', body, headers, redirect: 'manual' });
  const counted = async () => {
    await proxy.close();
    await story.wait(0);
    const { today } = (await quotaOf(story)).usage;
    return [today.requests, today.inputTokens, today.refusals].map((hours) => hours.reduce((a, b) => a + b, 0));
  };
  return { open, post, counted, proxy, upstream };
}

it('passes a call on as it is, and reports it with its tokens', async ({ desk }) => {
  const seen = [];
  const { post, counted, upstream } = await between(
    desk,
    async (incoming, response) => {
      seen.push([incoming.url, incoming.headers.host, incoming.headers['x-goog-api-key'], await text(incoming)]);
      response.writeHead(200, { 'x-request-id': 'abc' }).end(PASSED);
    },
    { path: '/gateway/' },
  );
  const response = await post(`${GENERATE}?a=%2F`, '{"é":1}', { 'x-goog-api-key': 'own' });
  expect([await response.text(), response.headers.get('x-request-id')]).toEqual([PASSED, 'abc']);
  expect(seen).toEqual([[`/gateway${GENERATE}?a=%2F`, new URL(upstream.url).host, 'own', '{"é":1}']]);
  const chat = JSON.stringify({ messages: ['x'.repeat(300_000)], model: FLASH });
  await (await post('/v1beta/openai/chat/completions', chat)).text();
  await (await post('/upload/v1beta/files')).text();
  expect([seen[1][3] === chat, await counted()]).toEqual([true, [2, 14, 0]]);
});

it.for([STREAM, '/upload/v1beta/files'])('holds back neither direction of %s', async (target, { desk }) => {
  const { open } = await between(desk, (incoming, response) => incoming.pipe(response));
  const call = open(target);
  call.write('first');
  const [reply] = await once(call, 'response');
  expect(String((await once(reply, 'data'))[0])).toBe('first');
  call.write('second');
  expect(String((await once(reply, 'data'))[0])).toBe('second');
  call.destroy();
});

it.for(['before the reply', 'in the stream'])(
  'a caller that hangs up %s cancels its request',
  async (when, { desk }) => {
    const upstream = { began: 0, cancelled: 0 };
    const { open } = await between(desk, (_, response) => {
      upstream.began++;
      response.on('close', () => upstream.cancelled++);
      if (when === 'in the stream') response.write('data: {}\n\n');
    });
    const call = open(STREAM).end('{}');
    await (when === 'in the stream' ? once(call, 'response') : eventually(() => upstream.began).toBe(1));
    call.destroy();
    await eventually(() => upstream).toEqual({ began: 1, cancelled: 1 });
  },
);

it.for([
  [10, 2, 200],
  [20 * MB, 2, 200],
  [30 * MB, 1, 503],
])('sends a refused body of %i bytes %i times', async ([size, times, status], { desk }) => {
  const bodies = [];
  const { post } = await between(desk, async (incoming, response) => {
    if (bodies.push(digest(await buffer(incoming))) % times === 0 && status === 200) response.end(PASSED);
    else refuse(response, 'overloaded');
  });
  const body = Buffer.alloc(size, 'abcdefg');
  // Twice, since the first call must give its room back.
  for (const _ of [1, 2]) expect((await post(GENERATE, body)).status).toBe(status);
  expect(bodies).toEqual(new Array(2 * times).fill(digest(body)));
});

it('counts an error inside a stream, and passes on a stream that is cut off as cut off', async ({ desk }) => {
  const { post, counted } = await between(desk, (incoming, response) => {
    response.write(`data: ${PASSED}\n\n`, () =>
      incoming.headers.cut ? response.destroy() : response.end(refusal('overloaded').body),
    );
  });
  expect(await (await post(STREAM)).text()).toContain('high demand');
  await expect((await post(STREAM, '{}', { cut: 'yes' })).text()).rejects.toThrow('terminated');
  expect(await counted()).toEqual([1, 7, 1]);
});

it('answers for a paused gate with Google’s 429 and the true wait, also to a large upload', async ({ desk }) => {
  const now = Date.now();
  const story = new Story({ start: now - 120_000, faults: [{ cause: 'rpd', from: 0, until: now + 2 * 86_400_000 }] });
  const { post } = await between(desk, (_, response) => response.end(PASSED), { story: await story.until(now) });
  await eventually(async () => (await post(GENERATE)).status).toBe(429);
  const response = await post(GENERATE, Buffer.alloc(30 * MB));
  const seconds = Number(response.headers.get('retry-after'));
  expect(Math.abs(Date.now() + seconds * 1000 - Date.parse((await story.gate()).retryAt))).toBeLessThan(5000);
  expect((await response.json()).error).toMatchObject({
    code: 429,
    status: 'RESOURCE_EXHAUSTED',
    details: [{ metadata: { cause: 'rpd' } }, { retryDelay: `${seconds}s` }],
  });
});

it('forwards to its one upstream, whatever a request names', async ({ desk }) => {
  const reached = { upstream: 0, other: 0 };
  const other = desk.keep(await serve(() => new Response(String(++reached.other))));
  const { open, post, upstream } = await between(
    desk,
    (_, response) => ++reached.upstream && response.writeHead(307, { location: other.url }).end(),
  );
  const { host } = new URL(other.url);
  const statusOf = async (target, headers) =>
    (await once(open(target, { headers }).end(), 'response'))[0].resume().statusCode;
  expect([
    await statusOf(`${other.url}/`),
    await statusOf(`//${host}/`),
    await statusOf('/', { host }),
    await statusOf(GENERATE),
  ]).toEqual([400, 307, 307, 307]);
  expect(reached).toEqual({ upstream: 3, other: 0 });
  await upstream.close();
  expect((await (await post(GENERATE)).json()).error).toMatchObject({
    code: 502,
    message: expect.stringContaining('gave no reply'),
  });
});

it('the command passes calls while the monitor is down, prints no key or prompt, and names what is missing', async ({
  desk,
}) => {
  const upstream = desk.keep(await serve(() => new Response(PASSED)));
  const monitor = await serve(() => new Response());
  await monitor.close();
  const args = proxyArgs(monitor.url, upstream.url, 'my-shop');
  expect(await desk.run(args)).toMatchObject({ code: 2, err: expect.stringContaining('QUOTA_CANARY_TOKEN_MY_SHOP') });
  desk.write('.env', 'QUOTA_CANARY_TOKEN_MY_SHOP=own-token');
  const proxy = await serving(desk, args);
  expect(
    await (await fetch(`${proxy.url}${GENERATE}?key=own-key`, { method: 'POST', body: 'own prompt' })).text(),
  ).toBe(PASSED);
  const { out, err, code } = await proxy.stop();
  expect([code, err]).toEqual([0, expect.stringMatching(/^Calls go on, but asking the monitor failed.*\n$/)]);
  expect(out + err).not.toContain('own');
});

it('passes on a refusal that comes, with a close, before a large upload has ended', async ({ desk }) => {
  const { status, body } = refusal('billing');
  const { post } = await between(desk, ({ socket }) => {
    socket.end(
      `HTTP/1.1 ${status} No\r\nconnection: close\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`,
      () => socket.destroy(),
    );
  });
  for (let call = 0; call < 10; call++) {
    const response = await post(GENERATE, Buffer.alloc(5 * MB));
    expect([response.status, await response.text()]).toEqual([status, body]);
  }
});

it('answers at the gate a caller that reads nothing until it has sent all, and then closes', async ({ desk }) => {
  const { post, proxy } = await between(desk, (_, response) => refuse(response, 'rpd'));
  await (await post(GENERATE)).text();
  const socket = connect(Number(new URL(proxy.url).port), '127.0.0.1').pause();
  const head = `POST ${GENERATE.replace(':', '%3A')} HTTP/1.1\r\nhost: proxy\r\nconnection: close\r\ncontent-length: ${30 * MB}\r\n\r\n`;
  const failure = await new Promise((sent) =>
    socket.on('error', sent).write(Buffer.concat([Buffer.from(head), Buffer.alloc(30 * MB)]), sent),
  );
  expect(failure).toBeFalsy();
  expect(await text(socket)).toMatch(/^HTTP\/1.1 429.*paused \(rpd\)/s);
});

it('gates a call whose body starts with a byte-order mark, wherever it names its model', async ({ desk }) => {
  const { post } = await between(desk, (_, response) => refuse(response, 'rpd'));
  await (await post(GENERATE)).text();
  for (const body of [{ model: FLASH }, { messages: [], model: FLASH }]) {
    const held = await post('/v1beta/openai/chat/completions', `\ufeff${JSON.stringify(body)}`);
    expect(await held.text()).toContain('paused (rpd)');
  }
});

it('reads a refusal that a gateway has compressed', async ({ desk }) => {
  let reached = 0;
  const { post } = await between(
    desk,
    (_, response) =>
      ++reached && response.writeHead(429, { 'content-encoding': 'gzip' }).end(gzipSync(refusal('rpd').body)),
  );
  expect(await (await post(GENERATE)).text()).toBe(refusal('rpd').body);
  expect([await (await post(GENERATE)).text(), reached]).toEqual([expect.stringContaining('paused (rpd)'), 1]);
});

it('at the gate, drops a large call whose caller has left, and answers the others when it stops', async ({ desk }) => {
  const gate = { state: 'paused', cause: 'rpm', retryAt: null, clientRpm: 0 };
  const story = { app: { fetch: () => Response.json(gate) } };
  const waits = new Set();
  const inBackground = [];
  const timer = (ms, callback, background) => {
    if (background) inBackground.push(ms);
    else waits.add(callback);
    return () => waits.delete(callback);
  };
  let reached = 0;
  const { open, post, proxy } = await between(desk, (_, response) => ++reached && response.end(PASSED), {
    story,
    timer,
  });
  await post(GENERATE);
  // One is the report's. The other is the next poll, which is set once the gate has been heard to be paused.
  await eventually(() => inBackground.filter((ms) => ms > 20_000 && ms < 40_000)).toHaveLength(2);
  const [leaving, staying] = [open(GENERATE).end(Buffer.alloc(MB)), post(GENERATE)];
  await eventually(() => waits.size).toBe(2);
  leaving.destroy();
  await eventually(() => waits.size).toBe(1);
  await proxy.close();
  expect([(await staying).status, reached]).toEqual([503, 1]);
});
