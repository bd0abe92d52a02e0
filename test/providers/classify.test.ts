import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CAUSES } from '../../functions/detection/causes.ts';
import { classify } from '../../functions/providers/replies/classify.ts';
import { classifyPasted } from '../../functions/providers/replies/log.ts';
import { refusal } from '../support/replies.ts';

const NOW = Date.UTC(2027, 0, 12, 10, 0, 20);
const read = (status, body, retryAfter) =>
  classify({ status, body: typeof body === 'string' ? body : JSON.stringify(body), retryAfter }, NOW);
const quota = (...violations) => ({
  error: {
    code: 429,
    message: 'You exceeded your current quota.',
    details: [{ '@type': 'type.googleapis.com/google.rpc.QuotaFailure', violations }],
  },
});
const MINUTE = { quotaId: 'GenerateRequestsPerMinutePerProjectPerModel', quotaValue: '15' };
const DAY = { quotaId: 'GenerateRequestsPerDayPerProjectPerModel', quotaValue: '250' };
const ANSWERED = CAUSES.filter((cause) => cause !== 'unreachable');

describe('a reply', () => {
  const envelopes = {
    plain: (body) => body,
    'in an array': (body) => `[${body}]`,
    indented: (body) => JSON.stringify(JSON.parse(body), null, 2),
    'quoted by a gateway': (body) =>
      JSON.stringify({ error: { message: `Upstream said: ${body}`, type: 'upstream_error' } }),
  };

  it.each(ANSWERED)('for %s is read in every envelope', (cause) => {
    const { status, body } = refusal(cause, { now: NOW });
    for (const wrap of Object.values(envelopes)) expect(read(status, wrap(body)).cause).toBe(cause);
    expect(read(200, `data: {"candidates":[{}]}\n\ndata: ${body}\n\n`).cause).toBe(cause);
  });

  it('is governed by a zero limit, then a daily one, then a per-minute one', () => {
    expect(read(429, quota(MINUTE))).toMatchObject({ cause: 'rpm', limit: 15, basis: 'stated' });
    expect(read(429, quota(MINUTE, DAY), '12')).toMatchObject({ cause: 'rpd', limit: 250, retryAfterSeconds: 12 });
    expect(read(429, quota(DAY, { ...MINUTE, quotaValue: '0' }))).toMatchObject({ cause: 'no_quota', limit: 0 });
  });

  it('proves nothing by the words quota and billing', () => {
    const message = 'You exceeded your current quota, please check your plan and billing details.';
    expect(read(429, { error: { code: 429, message } })).toMatchObject({ cause: 'unknown_429', basis: 'unknown' });
  });

  it.each([
    ['Slow down.', '30', 30],
    ['Slow down.', 'Tue, 12 Jan 2027 10:02:00 GMT', 100],
    ['Please retry in 2h3m4.5s.', undefined, 7384.5],
    ['Please retry in 250ms.', undefined, 0.25],
    ['Slow down.', 'soon', null],
  ])('"%s" with Retry-After %s hints at %s s', (message, header, seconds) => {
    expect(read(429, { error: { message } }, header).retryAfterSeconds).toBe(seconds);
  });

  it('that succeeds is never judged by what the model wrote', () => {
    expect(read(200, { candidates: [{ content: { parts: [{ text: refusal('rpd').body }] } }] }).cause).toBe('ok');
    expect(read(200, { candidates: [{ finishReason: 'PUP_LIMITED_DISABLED' }] }).cause).toBe('permission');
    expect(read(200, '<html><title>Sign in to the guest network</title></html>').cause).not.toBe('ok');
  });
});

describe('a pasted error', () => {
  const { body } = refusal('rpd', { now: NOW, rpd: 250 });
  const { message } = JSON.parse(body).error;
  const forms = {
    Python: `Traceback (most recent call last):\n  File "job.py", line 503\ngoogle.genai.errors.ClientError: 429 RESOURCE_EXHAUSTED. ${body.replaceAll('"', "'")}`,
    JavaScript: `ApiError: ${body}\n    at throwErrorIfNotOK (index.mjs:404:30) { status: 429 }`,
    Go: `Error 429, Message: ${message}, Status: RESOURCE_EXHAUSTED, Details: [map[violations:[map[quotaId:${DAY.quotaId} quotaValue:250]]]]`,
    Java: `com.google.genai.errors.ClientException: 429 Too Many Requests. ${message}`,
    LiteLLM: `litellm.RateLimitError: VertexAIException - b${JSON.stringify(JSON.stringify(JSON.parse(body), null, 2))}`,
    Slack: `&gt; ${body.replaceAll('"', '”')}`.slice(0, 330),
  };

  it.each(Object.entries(forms))('from %s gives cause and limit', (_, text) => {
    expect(classifyPasted(text, {}, NOW)).toMatchObject({ cause: 'rpd', limit: 250 });
  });

  it('that shows no error gives no verdict', () => {
    expect(classifyPasted('Processed 429 rows in 503 ms', {}, NOW)).toBeUndefined();
  });

  it('never throws, however it is mutated', () => {
    const samples = [...Object.values(forms), ...ANSWERED.map((cause) => refusal(cause).body)];
    const edits = fc.array(
      fc.tuple(
        fc.nat(900),
        fc.nat(60),
        fc.oneof(fc.string({ unit: 'binary', maxLength: 8 }), fc.json({ maxDepth: 1 })),
      ),
      { maxLength: 5 },
    );
    const property = fc.property(
      fc.constantFrom(...samples),
      edits,
      fc.option(fc.integer({ min: 100, max: 599 }), { nil: undefined }),
      fc.string(),
      (sample, changes, status, retryAfter) => {
        const text = changes.reduce(
          (rest, [from, cut, added]) => rest.slice(0, from) + added + rest.slice(from + cut),
          sample,
        );
        const verdict = classifyPasted(text, { status, retryAfter }, NOW);
        expect([...CAUSES, 'ok', undefined]).toContain(verdict?.cause);
        for (const number of [verdict?.limit ?? 0, verdict?.retryAfterSeconds ?? 0])
          expect(number >= 0 && number < 1e18).toBe(true);
      },
    );
    fc.assert(property, { seed: 4, numRuns: 3000 });
  });

  // Quadratic work on two megabytes would outlast the test's timeout many times over.
  it.each([
    '\\',
    '[',
    '{"error":',
    'limit: 1',
    'retry in 1h',
    '9',
    ' ',
    'quotaId ',
    '<title>',
    'data: {\n',
    'Quota exceeded for metric: ',
  ])('is read to its end after two megabytes of %j', (filler) => {
    const text = `${filler.repeat(2_000_000 / filler.length)}\n Your prepayment credits are depleted.`;
    expect(classifyPasted(text, {}, NOW).cause).toBe('billing');
    expect(classifyPasted(text.slice(0, -40), { status: 429 }, NOW).cause).not.toBe('billing');
  });
});

describe('loose wording', () => {
  const bare = refusal('unknown_429').body;

  it.each([
    [200, '{"code":429,"message":"Rate limit exceeded"}', 'unknown_429'],
    [200, '{"success":false,"msg":"no"}', 'server_error'],
    [200, '{"choices":[],"error":{}}', 'ok'],
    [429, 'Your plan allows 60 requests per minute and 900 requests per day', 'unknown_429'],
    [503, 'Service temporarily unavailable in your region', 'overloaded'],
    [404, '404 page not found', 'bad_request'],
    [400, 'Invalid value at "data", decoding failed for "declined: insufficient funds"', 'bad_request'],
    [404, 'File files/abc123 not found.', 'bad_request'],
    [500, 'relation for model usage does not exist', 'server_error'],
    [400, 'The model `gemini-9` does not exist', 'model_not_found'],
  ])('in a %i reply of %s is %s', (status, body, cause) => {
    expect(read(status, body).cause).toBe(cause);
  });

  it.each([
    ['AxiosError: Request failed with status code 503', 'overloaded'],
    ['Error processing batch 12: 429 Quota exceeded', 'unknown_429'],
    ['Response status code does not indicate success: 403 (Forbidden).', 'permission'],
    ['ResourceExhausted: 429 Resource has been exhausted, prompt size (450 tokens)', 'unknown_429'],
    ['POST "HTTP/1.1 429 Too Many Requests"\n"GET /chat HTTP/1.1" 500 Internal Server Error', 'unknown_429'],
    [`daily digest job hit rate limit: ${bare}`, 'unknown_429'],
    [`card declined: insufficient funds\n${refusal('rpd').body}`, 'rpd'],
    ['429 Quota exceeded for metric: x/free_tier_requests, limit: 5, model: m\n at searchDocs (a.js:1)', 'unknown_429'],
    ['our daily job hit a rate limit: 429 RESOURCE_EXHAUSTED', 'unknown_429'],
    ['gunicorn[412]: ResourceExhausted: 429 Resource has been exhausted', 'unknown_429'],
    ['curl: (6) Could not resolve host: example', 'unreachable'],
  ])('in the log %s is %s', (text, cause) => {
    expect(classifyPasted(text, {}, NOW).cause).toBe(cause);
  });
});
