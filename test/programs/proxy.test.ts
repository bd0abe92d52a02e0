import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { listen } from '../../infra/local/listen.ts';
import { serve } from '../../infra/local/serve.ts';
import { sandboxKey } from '../../infra/sandbox/gemini.ts';
import { CLEAN_ENV, proxyArgs } from '../support/cli.ts';
import { eventually, it, serving } from '../support/desk.ts';
import { refusal } from '../support/replies.ts';
import { FLASH, FREE, Story, shop, words } from '../support/story.ts';

// $PYTHON must have google-genai.

const frame = (text) => ({
  candidates: [{ content: { role: 'model', parts: [{ text }] } }],
  usageMetadata: { promptTokenCount: 5 },
});
const lines = async (command, args, env) =>
  (await promisify(execFile)(command, args, { env: { ...CLEAN_ENV, ...env } })).stdout.trim().split('\n');

const CALLERS = {
  'Google’s Python SDK': (url, how, count) =>
    lines(process.env.PYTHON ?? 'python3', ['test/programs/worker.py', how, FLASH, count], {
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: sandboxKey('shop'),
    }),
  async curl(url, how, count) {
    const address = `${url}/v1beta/models/${FLASH}:${how === 'stream' ? 'streamGenerateContent?alt=sse' : 'generateContent'}`;
    const results = [];
    while (results.length < count) {
      const body = (
        await lines('curl', [
          '-sSN',
          '-H',
          `x-goog-api-key: ${sandboxKey('shop')}`,
          '--json',
          '{"contents":[{"parts":[{"text":"Hello"}]}]}',
          address,
        ])
      ).join('');
      const frames = body
        .split('data: ')
        .filter(Boolean)
        .map((text) => JSON.parse(text));
      results.push(
        frames
          .map(({ error, candidates }) =>
            error ? `${error.code} ${error.status}` : candidates[0].content.parts[0].text,
          )
          .join('|'),
      );
    }
    return results;
  },
};

it.for(Object.keys(CALLERS))(
  '%s calls, streams, waits out a minute’s limit and stops at a day’s',
  async (name, { desk }) => {
    const world = await desk.connect(shop(FREE));
    const reached = [];
    const google = desk.keep(
      await serve(async (request) => {
        const { url, method } = request;
        const { status, body } = await world.gemini(url, {
          method,
          headers: Object.fromEntries(request.headers),
          body: await request.text(),
        });
        reached.push(status);
        if (status !== 200 || !url.includes('alt=sse'))
          return Response.json(status === 200 ? frame('Hi') : body, { status });
        const events = ['One', 'Two'].map((text) => Buffer.from(`data: ${JSON.stringify(frame(text))}\r\n\r\n`));
        return new Response(ReadableStream.from(events), { headers: { 'content-type': 'text/event-stream' } });
      }),
    );
    desk.addToEnv('QUOTA_CANARY_TOKEN_SHOP=token');
    const monitor = await serving(desk, ['run']);
    const proxy = await serving(desk, [...proxyArgs(monitor.url, google.url), '--service', 'worker']);
    const call = (how, count = 1) => CALLERS[name](proxy.url, how, count);
    expect([await call('plain'), await call('stream')]).toEqual([['Hi'], ['One|Two']]);

    const minute = {
      cause: 'rpm',
      from: 0,
      until: Number.POSITIVE_INFINITY,
      get hintAt() {
        return Date.now() + 2000;
      },
    };
    world.injector.faults.push(minute);
    const waiting = call('plain');
    await eventually(() => reached.at(-1)).toBe(429);
    minute.until = 0;
    expect([await waiting, reached]).toEqual([['Hi'], [200, 200, 429, 200]]);

    world.injector.faults.push({ cause: 'rpd', from: 0, until: Number.POSITIVE_INFINITY });
    expect(await call('plain', 21)).toEqual(new Array(21).fill('429 RESOURCE_EXHAUSTED'));
    expect(reached.length - 5).toBeLessThanOrEqual(3);
    await eventually(() => world.slack.messages.map(words).join()).toMatch(
      /Daily request quota used up[\s\S]*An application reported it/,
    );
    await proxy.stop();
    expect(await desk.json(['usage'])).toMatchObject([{ requestsToday: 3, inputTokensToday: 15 }]);
  },
);

it('is the only retry layer for the SDK’s interactions, which retry by default', async ({ desk }) => {
  let reached = 0;
  const google = desk.keep(await serve(() => new Response(refusal('server_error').body, { status: ++reached && 500 })));
  const monitor = desk.keep(await serve(new Story().app.fetch));
  desk.env.QUOTA_CANARY_TOKEN_SHOP = 'unknown';
  const proxy = await serving(desk, proxyArgs(monitor.url, google.url));
  expect([await CALLERS['Google’s Python SDK'](proxy.url, 'interaction', 1), reached]).toEqual([
    ['InternalServerError'],
    1,
  ]);
});

it('reaches an upstream over TLS, and only if it trusts the certificate', async ({ desk }) => {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(desk.folder, name));
  const subject = ['-subj', '/CN=stand-in', '-addext', 'subjectAltName=IP:127.0.0.1'];
  await lines('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject]);
  const google = desk.keep(
    await listen(
      createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (request, response) => request.pipe(response)),
    ),
  );
  const monitor = desk.keep(await serve(new Story().app.fetch));
  desk.env.QUOTA_CANARY_TOKEN_SHOP = 'unknown';
  const body = 'a'.repeat(3_000_000);
  const echo = async () => {
    const proxy = await serving(desk, proxyArgs(monitor.url, google.url.replace('http', 'https')));
    return (await fetch(`${proxy.url}/v1beta/models/${FLASH}:generateContent`, { method: 'POST', body })).text();
  };
  expect(await echo()).toContain('SELF_SIGNED_CERT');
  desk.env.NODE_EXTRA_CA_CERTS = cert;
  expect((await echo()) === body).toBe(true);
});
