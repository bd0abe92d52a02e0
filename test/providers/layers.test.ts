import { describe, expect, it } from 'vitest';
import { redactVerdict } from '../../functions/providers/replies/classify.ts';
import { classifyPasted } from '../../functions/providers/replies/log.ts';
import { refusal } from '../support/replies.ts';
import { at } from '../support/story.ts';

const now = at('10:00');
const read = (text, status) => classifyPasted(text, { status }, now);
const error = (message) => JSON.stringify({ error: { message } });
const daily = JSON.stringify(JSON.parse(refusal('rpd', { now }).body));

it.each([
  [400, 'Budget has been exceeded! Current cost: 3, Max budget: 2', 'gateway_budget'],
  [402, 'Insufficient credits. Add more at openrouter.ai', 'gateway_budget'],
  [429, 'Rate limit exceeded for api_key: 1a2b. Limit type: requests', 'gateway_rate'],
  [429, 'No deployments available for selected model', 'gateway_cooldown'],
  [503, 'No available channel for model gemini-3.8-flash under group default', 'gateway_channel'],
])('a gateway’s own %i, "%s", is its limit', (status, message, reason) => {
  expect(read(error(message), status)).toMatchObject({ cause: 'gateway_limit', reason });
});

it('Google’s error inside a gateway’s wrapper stays Google’s', () => {
  expect(read(error(`litellm.RateLimitError: VertexAIException - ${daily}`), 429)).toMatchObject({
    cause: 'rpd',
    gateway: { name: 'LiteLLM', spoke: false },
  });
});

it.each([
  [
    'POST https://aiplatform.googleapis.com/v1/x gave 429 Resource exhausted. Please try again later.',
    'shared_capacity',
  ],
  ['litellm.RateLimitError: VertexAIException - 429 Resource has been exhausted (e.g. check quota).', 'unknown_429'],
])('a bare 429 is a busy pool only where the text shows Vertex AI: %s', (text, cause) => {
  expect(read(text).cause).toBe(cause);
});

const BARE = JSON.stringify({
  error: { code: 429, message: 'Resource has been exhausted (e.g. check quota).', status: 'RESOURCE_EXHAUSTED' },
});

it.each([
  ['Gemini: 503 The model is overloaded. Entering cooldown.', 'overloaded'],
  ['Gemini call failed with 429, cooling down for 60s', 'unknown_429'],
  [`Gemini 429 ${BARE} (consider moving to Vertex AI)`, 'unknown_429'],
])('an application’s own words are no layer’s: %s', (text, cause) => {
  expect(read(text).cause).toBe(cause);
});

it.each(['token=ya29.c.c0ASRK0Gb0123456789', "'x-portkey-api-key': 'abcdefghij0123456789'"])(
  '%s is not repeated',
  (secret) => {
    expect(redactVerdict(read(`Gemini 401 Unauthorized ${secret}`)).message).toMatch(/^(?!.*0123456789).*redacted/);
  },
);

describe('a log', () => {
  it('joins a request’s line to its error, and so knows Vertex AI', () => {
    const log = `10:00:01 INFO POST https://aiplatform.googleapis.com/v1/x "HTTP/1.1 429 Too Many Requests"\n10:00:01 ERROR ClientError: 429 ${BARE}`;
    const { cause, message, others } = read(log);
    expect([cause, message, others]).toEqual([
      'shared_capacity',
      'Resource has been exhausted (e.g. check quota).',
      {},
    ]);
  });

  it.each([
    'google.api_core.exceptions.Forbidden: 403 GET https://storage.googleapis.com/b/o',
    "429 Quota exceeded for quota metric 'Read requests' and limit 'Read requests per minute' of service 'sheets.googleapis.com'",
    'litellm.AuthenticationError: OpenAIException - 401 Incorrect API key provided',
  ])('leaves out %s', (other) => {
    expect(read(`10:00:01 ERROR ${other}\n10:00:02 ERROR Gemini ${BARE}`)).toMatchObject({
      cause: 'unknown_429',
      foreign: 1,
    });
  });

  it('does not join another service’s words or status to Gemini’s, and counts the other errors', () => {
    const log = [
      '10:00:01 ERROR groq: 401 Invalid API Key',
      '10:00:02 ERROR anthropic: 429 over the limit of 30000 input tokens per minute',
      '10:00:03 ERROR gemini: 503 The model is overloaded.',
      `10:00:04 ERROR gemini: ${daily}`,
      '10:00:05 ERROR gemini: 503 The model is overloaded.',
    ];
    expect(read(log.join('\n'))).toMatchObject({ cause: 'rpd', others: { overloaded: 2 }, foreign: 2 });
  });

  it.each(['Gemini antwortete mit Fehler 503', 'Geminiがエラー503を返しました', 'La API de Gemini devolvió un 503'])(
    'gives its status in any wording: %s',
    (text) => expect(read(text).cause).toBe('overloaded'),
  );
});

it.each([
  ['429 Quota exceeded for aiplatform.googleapis.\ncom/generate_content_requests_per_minute_per_base_model', 'rpm'],
  ['ServiceUnavailable: 503 Getting metadata from plugin failed with error: no such attribute', 'auth'],
  ['ServiceUnavailable: 503 Getting metadata from plugin failed with error: ConnectionError', 'unreachable'],
  ['{"error": {"message": "reason: ACCESS_TOKEN_SCOPE_INSUFFICIENT", "code": 500}}', 'permission'],
])('a wrapped line or a library’s own status hides nothing: %s', (text, cause) => {
  expect(read(text).cause).toBe(cause);
});
