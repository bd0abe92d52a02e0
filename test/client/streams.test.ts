import { describe, expect, it } from 'vitest';
import { refusal } from '../support/replies.ts';
import { Story, words } from '../support/story.ts';
import { quotaOf } from '../support/usage.ts';
import { clientOf, GENERATE } from '../support/workers.ts';

const STREAM = GENERATE.replace('generateContent', 'streamGenerateContent');
const part = (content) => ({
  candidates: [{ content: { parts: [content] } }],
  usageMetadata: { promptTokenCount: 12 },
});
const event = (frame) => `data: ${JSON.stringify(frame)}\r\n\r\n`;
const pretty = (frame) => JSON.stringify(frame, null, 2);
const DAILY = JSON.parse(refusal('rpd').body);
const LONG = part({ text: 'x'.repeat(50_000) });

/** Reads `text` through the client, in pieces of `size`, and gives what the monitor then knows. */
async function streamed(text, size) {
  const story = await new Story().until('10:01');
  const bytes = Buffer.from(text);
  const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
    bytes.subarray(n * size, (n + 1) * size),
  );
  const call = clientOf(story, async () => new Response(ReadableStream.from(pieces)));
  expect(await (await call(STREAM, { method: 'POST' })).text()).toBe(text);
  await call.flush();
  await story.wait(1);
  const { today } = (await quotaOf(story)).usage;
  const [served, tokens, refused] = [today.requests, today.inputTokens, today.refusals].map(
    (hours) => hours.at(-1) ?? 0,
  );
  return { served, tokens, refused, alerts: story.alerts.map(words) };
}

describe.each([97, 1e6])('in pieces of %i bytes', (size) => {
  it.each([
    ['an event', event(LONG) + event(DAILY)],
    ['bare JSON after the events', event(LONG) + pretty(DAILY)],
    ['the end of an array', `[${pretty(LONG)}\n,\r\n${pretty(DAILY)}\n]`],
  ])('an error that comes as %s counts as that error, and not as a success', async (_, text) => {
    expect(await streamed(text, size)).toMatchObject({
      served: 0,
      refused: 1,
      alerts: [expect.stringContaining('Daily request quota')],
    });
  });

  it('an error that is named only in words counts too', async () => {
    const frame = { event_type: 'error', error: { code: 'service_unavailable', message: 'The model is overloaded.' } };
    expect(await streamed(`event: error\n${event(frame)}`, size)).toMatchObject({ served: 0, refused: 1 });
  });

  it.each([
    ['text', event(part({ text: `\n${pretty(DAILY)}` }))],
    ['a function’s arguments', event(part({ functionCall: { args: DAILY } }))],
    ['a function’s arguments in an array', `[${pretty(part({ functionCall: { args: DAILY } }))}\n]`],
  ])('an error that the model writes as %s is a success', async (_, text) => {
    expect(await streamed(text, size)).toEqual({ served: 1, tokens: 12, refused: 0, alerts: [] });
  });
});

it('hands each piece on as it comes, under the reply’s own headers', async () => {
  const piece = Buffer.from('data: {');
  const endless = new Response(new ReadableStream({ start: (stream) => stream.enqueue(piece) }), {
    headers: { 'x-id': 'a' },
  });
  const { headers, body } = await clientOf(new Story(), async () => endless)(STREAM, { method: 'POST' });
  expect([headers.get('x-id'), (await body.getReader().read()).value]).toEqual(['a', piece]);
});

it('a stream that is cancelled is cancelled upstream, and one that is left unread still counts', async () => {
  const story = await new Story().until('10:01');
  let cancelled = 0;
  const call = clientOf(story, async () => new Response(new ReadableStream({ cancel: () => void cancelled++ })));
  await (await call(STREAM, { method: 'POST' })).body.cancel();
  await call(STREAM, { method: 'POST' });
  await story.wait(180);
  expect([cancelled, (await quotaOf(story)).usage.requests]).toEqual([1, 2]);
});
