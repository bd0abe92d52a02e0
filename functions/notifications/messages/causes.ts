import type { Cause } from '../../detection/causes.ts';
import { link } from '../../slack/text.ts';

interface Wording {
  /** Heads an alert. */
  title: string;
  /** Fits inside a sentence or a table. */
  name: string;
  /** What a stated limit counts. */
  unit?: string;
  advice: string[];
}

const RATE_LIMITS = link('https://aistudio.google.com/rate-limit', 'rate limits');
const USAGE = link('https://aistudio.google.com/usage', 'usage');
const BILLING = link('https://aistudio.google.com/billing', 'AI Studio billing');
const KEYS = link('https://aistudio.google.com/apikey', 'AI Studio');
const STATUS = link('https://aistudio.google.com/status', 'Google’s status page');
const MODELS = link('https://aistudio.google.com/docs/models', 'a current model');

const ANY_QUOTA = `Look for a retry loop or a batch job in AI Studio’s ${USAGE} and ${RATE_LIMITS}. Another key in the project adds nothing.`;
const PACE =
  'Send requests through a paced queue with jitter: a cap on concurrency is not a rate. Keep one retry layer.';
const STOP = 'Stop retrying, and move background work to the Batch API, which has its own limits.';
const NOT_YOURS = [
  `This is not your quota; see ${STATUS}. Retry slowly, with jitter.`,
  'Another server region or a gateway may reach the same backend.',
];
export const RAISE_TIER = 'For more, link billing or ask Google for an increase.';

export const WORDING: Record<Cause, Wording> = {
  rpm: { title: 'Requests-per-minute limit', name: 'RPM limit', unit: 'requests a minute', advice: [PACE, ANY_QUOTA] },
  tpm: {
    title: 'Tokens-per-minute limit',
    name: 'TPM limit',
    unit: 'input tokens a minute',
    advice: ['Trim history and attachments, or cache the context.', ANY_QUOTA],
  },
  ipm: { title: 'Images-per-minute limit', name: 'image limit', unit: 'images a minute', advice: [PACE, ANY_QUOTA] },
  short_term: { title: 'Short-term rate limit', name: 'short-term limit', advice: [PACE, ANY_QUOTA] },
  unknown_429: {
    title: 'Refused with 429, limit not named',
    name: 'unnamed 429',
    advice: ['Slow down, and keep one retry layer.', ANY_QUOTA],
  },
  rpd: { title: 'Daily request quota used up', name: 'daily quota', unit: 'requests a day', advice: [STOP, ANY_QUOTA] },
  tpd: {
    title: 'Daily token quota used up',
    name: 'daily token quota',
    unit: 'tokens a day',
    advice: [STOP, ANY_QUOTA],
  },
  spend_window: {
    title: '10-minute spend limit',
    name: 'spend limit',
    advice: ['Spread costly requests over more time.', ANY_QUOTA],
  },
  spend_cap: {
    title: 'Monthly spending cap reached',
    name: 'spending cap',
    advice: [
      `An owner must raise the cap: a project’s at ${link('https://aistudio.google.com/spend', 'AI Studio spend')}, an account’s by moving up a tier in ${BILLING}.`,
    ],
  },
  billing: {
    title: 'Billing problem',
    name: 'billing',
    advice: [
      `A billing administrator must add credit or settle the account in ${BILLING}. There is no fall-back to the free tier.`,
    ],
  },
  auth: {
    title: 'API key refused',
    name: 'key refused',
    advice: [`The key’s owner must renew or replace it in ${KEYS}.`],
  },
  permission: {
    title: 'Permission denied',
    name: 'permission',
    advice: [
      `A project owner must check the key’s restrictions and the project’s standing in ${KEYS}. Only Google can lift a suspension.`,
    ],
  },
  region: {
    title: 'Location not supported',
    name: 'location',
    advice: [
      `Whoever runs the caller must move it to ${link('https://aistudio.google.com/docs/available-regions', 'a supported region')}, or link billing if Google’s words ask for that.`,
    ],
  },
  no_quota: {
    title: 'No quota for this model',
    name: 'no quota',
    advice: [
      `The project’s tier allows no requests to this model. An owner must link billing in ${BILLING}, or pick another model from its ${RATE_LIMITS}.`,
    ],
  },
  model_not_found: {
    title: 'Model not found',
    name: 'model not found',
    advice: [
      `It is misspelt, retired or closed to this project. Whoever owns the calling code must switch to ${MODELS}.`,
    ],
  },
  bad_request: {
    title: 'Request rejected',
    name: 'bad request',
    advice: [
      'The request or its address is at fault, so retrying will not help. Its author must change what the reply names.',
    ],
  },
  tool_quota: {
    title: 'Quota of a tool or store reached',
    name: 'tool quota',
    advice: [
      `Grounding, files, caches and batches have quotas apart from the model’s. Free some, or check the ${RATE_LIMITS}.`,
    ],
  },
  overloaded: { title: 'Model overloaded', name: 'overloaded', advice: NOT_YOURS },
  server_error: { title: 'Server errors', name: 'server errors', advice: NOT_YOURS },
  unreachable: {
    title: 'No reply',
    name: 'no reply',
    advice: [
      `This does not show that Gemini is down. Check the caller’s network, DNS and proxy, then ${STATUS}.`,
      'If other models there still answer, this one may only be very slow.',
    ],
  },
};
