import { readFileSync } from 'node:fs';
import { setImmediate as settle } from 'node:timers/promises';
import { GoogleGenAI } from '@google/genai';
import { describe, expect, it } from 'vitest';
import { GateError } from '../../functions/client/index.ts';
import { sandboxKey } from '../../infra/sandbox/gemini.ts';
import { overHttp } from '../../infra/sandbox/stand-in.ts';
import { refusal } from '../support/replies.ts';
import { at, FLASH, FREE, Story, shop, words } from '../support/story.ts';
import { clientOf, GENERATE } from '../support/workers.ts';

const CALL = {
  method: 'POST',
  headers: { 'x-goog-api-key': 'the-apps-own-key' },
  body: '{"contents":"a private prompt"}',
};

/** A client whose calls meet `causes` in turn, and the last of them from then on. */
function meeting(story, causes, options) {
  const sent = [];
  const gemini = async () => {
    const cause = causes[Math.min(sent.length, causes.length - 1)];
    sent.push(story.clock.now());
    if (cause === 'unreachable') throw new TypeError('fetch failed');
    const { status, body } =
      cause === 'ok'
        ? { status: 200, body: 'a private answer' }
        : refusal(cause, { now: story.clock.now(), key: 'the-apps-own-key' });
    return new Response(body, { status });
  };
  return { sent, call: clientOf(story, gemini, options) };
}

async function outcomeOf(story, promise, seconds = 180) {
  const outcome = promise.catch((error) => error);
  await settle();
  await story.wait(seconds);
  return outcome;
}

describe('the client', () => {
  it('retries a per-minute limit after the server’s hint', async () => {
    const story = await new Story().until('10:00:20');
    const { sent, call } = meeting(story, ['rpm', 'ok']);
    expect((await outcomeOf(story, call(GENERATE, CALL))).status).toBe(200);
    expect(sent[1]).toBeGreaterThan(at('10:01'));
    expect(sent[1]).toBeLessThan(at('10:01:12'));
  });

  it('bounds its attempts and its wait, and hands back the refusal', async () => {
    const story = new Story();
    const few = meeting(story, ['overloaded'], { maxAttempts: 2 });
    expect(await (await outcomeOf(story, few.call(GENERATE, CALL))).text()).toContain('high demand');
    const brief = meeting(story, ['rpm'], { maxWaitMs: 5000 });
    await outcomeOf(story, brief.call(GENERATE, CALL));
    expect([few.sent.length, brief.sent.length]).toEqual([2, 1]);
  });

  it.each(['rpd', 'billing', 'auth', 'bad_request', 'server_error', 'unreachable'])(
    'does not retry %s',
    async (cause) => {
      const story = new Story();
      const { sent, call } = meeting(story, [cause, 'ok']);
      await outcomeOf(story, call(GENERATE, CALL));
      expect(sent).toHaveLength(1);
    },
  );

  it('stops waiting when it is aborted', async () => {
    const story = new Story();
    const { sent, call } = meeting(story, ['rpm']);
    const abort = new AbortController();
    const outcome = call(GENERATE, { ...CALL, signal: abort.signal }).catch((error) => error);
    await settle();
    abort.abort();
    expect([(await outcome).name, sent.length]).toEqual(['AbortError', 1]);
  });

  it('throws a typed error at a paused gate, and follows the ramp after it', async () => {
    const story = await new Story({
      projects: shop({ rpd: 1_000_000, rpm: 100 }),
      faults: [{ cause: 'rpd', from: '31:00', until: '32:00' }],
      start: '31:50',
    }).until('31:55');
    const { sent, call } = meeting(story, ['rpd', 'ok']);
    await outcomeOf(story, call(GENERATE, CALL), 1);
    const error = await outcomeOf(story, call(GENERATE, CALL), 1);
    expect(error).toBeInstanceOf(GateError);
    expect(error).toMatchObject({ state: 'paused', cause: 'rpd', retryAt: new Date(at('32:00')) });
    await story.until('32:00:40');
    await outcomeOf(story, Promise.all(Array.from({ length: 15 }, () => call(GENERATE, CALL))), 60);
    // Step 1 is 20 a minute.
    expect(sent).toHaveLength(16);
    expect(sent[15] - sent[1]).toBeGreaterThan(40_000);
  });

  it.each([
    ['hangs', () => new Promise(() => undefined)],
    ['is down', () => Promise.reject(new TypeError('fetch failed'))],
    ['talks nonsense', async () => new Response('<html>')],
  ])('lets traffic flow while the monitor %s', async (_, monitor) => {
    const { call } = meeting(new Story(), ['ok'], { monitor });
    for (const _call of [1, 2, 3]) expect((await call(GENERATE, CALL)).status).toBe(200);
  });

  it('reports in batches and polls each 30 s, with no prompt, output or key', async () => {
    const story = new Story();
    const told = [];
    const monitor = async (url, { body }) => told.push({ url, body }) && Response.json({ state: 'open' });
    const { call } = meeting(story, ['permission', 'ok'], { monitor });
    for (let second = 0; second < 120; second++) await outcomeOf(story, call(GENERATE, CALL), 1);
    await call.flush();
    const reports = told.flatMap(({ body }) => (body ? JSON.parse(body) : []));
    expect(told.filter(({ url }) => url.includes('/gate/'))).toHaveLength(4);
    expect(told.length).toBeLessThan(12);
    expect(reports.reduce((total, { count }) => total + count, 0)).toBe(120);
    expect(JSON.stringify(told)).toContain('suspended');
    expect(JSON.stringify(told)).not.toMatch(/private|own-key/);
  });

  it.each(['rpd', 'tpd'])('pauses at the first stated %s, and tries once a minute until one passes', async (cause) => {
    const story = new Story();
    const monitor = async () => Response.json({ state: 'open' });
    const { sent, call } = meeting(story, [cause, cause, cause, 'ok'], { monitor });
    const start = story.clock.now();
    const outcomes = [];
    for (let second = 0; second < 183; second++) outcomes.push(await outcomeOf(story, call(GENERATE, CALL), 1));
    expect(sent.map((time) => (time - start) / 1000)).toEqual([0, 60, 120, 180, 181, 182]);
    expect(outcomes[1]).toMatchObject({ name: 'GateError', state: 'paused', cause, retryAt: new Date(start + 60_000) });
  });

  it('sends one of many calls as the minute’s try, and takes no earlier request’s success for recovery', async () => {
    const story = new Story();
    const answers = [];
    const gemini = () => new Promise((answer) => answers.push(answer));
    const call = clientOf(story, gemini, { monitor: () => Promise.reject(new TypeError('fetch failed')) });
    const burst = () => outcomeOf(story, Promise.any([1, 2].map(() => call(GENERATE, CALL))), 0);
    const first = burst();
    await settle();
    answers[1](new Response(refusal('rpd').body, { status: 429 }));
    await first;
    await story.wait(1);
    answers[0](new Response());
    await settle();
    expect((await burst()).errors.map(({ name }) => name)).toEqual(['GateError', 'GateError']);
    await story.wait(60);
    void burst();
    await settle();
    expect(answers).toHaveLength(3);
  });

  it('ends its own pause when the gate ramps after the reset', async () => {
    const story = new Story();
    let gate = { state: 'open' };
    const { sent, call } = meeting(story, ['rpd', 'ok'], { monitor: async () => Response.json(gate) });
    await outcomeOf(story, call(GENERATE, CALL), 30);
    gate = { state: 'ramping', cause: 'rpd', clientRpm: 600 };
    await outcomeOf(story, call(GENERATE, CALL), 1);
    expect((await outcomeOf(story, call(GENERATE, CALL), 1)).status).toBe(200);
    expect(sent[1] - sent[0]).toBeLessThan(32_000);
  });

  it('hands back a refusal whose body stalls within maxWaitMs, and rejects if it is aborted', async () => {
    const story = new Story();
    const call = clientOf(story, () => new Response(new ReadableStream(), { status: 503 }), { maxWaitMs: 1000 });
    expect((await outcomeOf(story, call(GENERATE, CALL), 1)).status).toBe(503);
    const abort = new AbortController();
    const outcome = call(GENERATE, { ...CALL, signal: abort.signal }).catch((error) => error);
    await settle();
    abort.abort();
    expect((await outcome).name).toBe('AbortError');
  });

  it('reports its service and the input tokens of plain and streamed replies, which it leaves whole', async () => {
    const story = await new Story().until('10:05');
    const replies = [
      '{"candidates": [], "usageMetadata": {"promptTokenCount": 1200}}',
      'data: {"usageMetadata": {"promptTokenCount": 34}}\n\ndata: {}\n\n',
    ];
    const waiting = [...replies];
    const call = clientOf(story, () => new Response(waiting.shift()), { service: 'search-worker' });
    for (const reply of replies) expect(await (await call(GENERATE, CALL)).text()).toBe(reply);
    await call.flush();
    expect(await (await story.wait(1)).say('usage')).toMatch(/2 of 10,000 requests[\s\S]*search-worker \(2\)/);
    expect((await story.runtime.store.traffic.read(`shop/${FLASH}`)).counts.days[0].inputTokens.at(-1)).toBe(1234);
  });

  it('flushes until every report under way has been answered', async () => {
    const story = new Story();
    const answers = [];
    const monitor = (_, { body }) => new Promise((answer) => body && answers.push(() => answer(Response.json({}))));
    const { call } = meeting(story, ['ok'], { monitor });
    await outcomeOf(story, call(GENERATE, CALL), 31);
    await call(GENERATE, CALL);
    const flushed = call.flush().then(() => 'flushed');
    await expect.poll(() => answers).toHaveLength(2);
    answers[1]();
    expect(await Promise.race([flushed, settle('waiting')])).toBe('waiting');
    answers[0]();
    expect(await flushed).toBe('flushed');
  });

  it('gives the signal of a Request to the call itself', async () => {
    const request = new Request(GENERATE, CALL);
    const sent = await clientOf(new Story(), (_, init) => Object.assign(new Response(), { init }))(request);
    expect(sent.init.signal).toBe(request.signal);
  });

  it('gives up its share when it has nothing to send', async () => {
    const story = new Story();
    let polls = 0;
    const monitor = async (url) => {
      polls += Number(url.includes('/gate/'));
      return Response.json({ state: 'ramping', cause: 'overloaded', clientRpm: 60 });
    };
    await outcomeOf(story, meeting(story, ['ok'], { monitor }).call(GENERATE, CALL), 600);
    expect(polls).toBeLessThanOrEqual(2);
  });

  it('is built with no dependencies', () => {
    expect(readFileSync('dist/client/index.js', 'utf8')).not.toMatch(/^import |require\(|node_modules/m);
  });
});

it('works under @google/genai, as the one retry layer', async () => {
  const story = await new Story({
    projects: shop(FREE),
    faults: [{ cause: 'rpd', from: '11:00', until: '32:00' }],
  }).until('10:30');
  const gemini = await overHttp(story.gemini);
  const canary = clientOf(story, fetch);
  const ai = new GoogleGenAI({ apiKey: sandboxKey('shop'), httpOptions: { baseUrl: gemini.url, fetch: canary } });
  const generate = () => ai.models.generateContent({ model: FLASH, contents: 'Hello' });
  const interact = () => ai.interactions.create({ model: FLASH, input: 'Hello' }, { maxRetries: 0 });
  expect((await generate()).modelVersion).toBe(FLASH);
  await story.until('11:00');
  await expect(interact()).rejects.toMatchObject({ status: 429 });
  expect(story.probes('11:00')).toHaveLength(1);
  await story.wait(5);
  expect(words(story.alerts[0])).toContain('An application reported it');
  await story.wait(30);
  await generate().catch(() => undefined);
  await expect(generate()).rejects.toBeInstanceOf(GateError);
  await gemini.close();
});
