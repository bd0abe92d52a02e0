import { type Cause, familyOf } from '../../detection/causes.ts';
import { link } from '../../slack/text.ts';
import { FREE_TIER_RPD } from '../../targets/limits.ts';
import type { AdvisedFault } from '../advice.ts';
import { CORRECT, NOT_GOOGLE, PACE, specificAdvice, TRIM } from '../advice.ts';
import type { Verdict } from '../replies/classify.ts';

const RATE_LIMITS = link('https://aistudio.google.com/rate-limit', 'rate limits');
const USAGE = link('https://aistudio.google.com/usage', 'usage');
const BILLING = link('https://aistudio.google.com/billing', 'AI Studio billing');
const SPEND = link('https://aistudio.google.com/spend', 'AI Studio spend');
const KEYS = link('https://aistudio.google.com/apikey', 'AI Studio');
const STATUS = link('https://aistudio.google.com/status', 'Google’s status page');
const MODELS = link('https://aistudio.google.com/docs/models', 'a current model');
const REGIONS = link('https://aistudio.google.com/docs/available-regions', 'a supported region');

const ANY_QUOTA = `Look for a retry loop or a batch job in AI Studio’s ${USAGE} and ${RATE_LIMITS}. A second key will not help, since all keys of a project share its quota.`;
const SLOW_DOWN = [PACE, ANY_QUOTA];
const STOP = ['Stop retrying, and move background work to the Batch API, which has its own limits.', ANY_QUOTA];
const NOT_YOURS = [
  `This is not your quota; see ${STATUS}. Retry slowly, after random waits.`,
  'Calling from another region or through a gateway may not help, since those can reach the same servers.',
];

const ADVICE: Record<Cause, string[]> = {
  rpm: SLOW_DOWN,
  tpm: [TRIM, ANY_QUOTA],
  ipm: SLOW_DOWN,
  short_term: SLOW_DOWN,
  unknown_429: [
    'Slow down, and retry in one place only. If only calls with Search grounding fail, try without it: it has a quota of its own.',
    ANY_QUOTA,
  ],
  rpd: STOP,
  tpd: STOP,
  spend_window: ['Spread costly requests over more time.', ANY_QUOTA],
  spend_cap: [
    `Ask an owner to raise the cap. A project’s cap is set in ${SPEND}; a billing account’s rises with its tier in ${BILLING}.`,
  ],
  billing: [
    `Ask a billing administrator to add credit or settle the account in ${BILLING}. Google does not move a paid project back to the free tier meanwhile.`,
  ],
  auth: [`Ask the key’s owner to renew or replace it in ${KEYS}.`],
  permission: [
    `Ask a project owner to check the key’s restrictions, and whether the project is suspended, in ${KEYS}. Only Google can lift a suspension.`,
  ],
  region: [`Run the caller in ${REGIONS}. If Google’s reply asks for billing instead, turn that on.`],
  no_quota: [
    `The project’s tier allows no requests to this model. Pick a model that has a quota in its ${RATE_LIMITS}.`,
  ],
  model_not_found: [`The model is misspelt, retired or closed to this project. Change the calling code to ${MODELS}.`],
  bad_request: [CORRECT],
  tool_quota: [
    `Grounding, files, caches and batches have quotas apart from the model’s. Delete what you no longer need, or check the ${RATE_LIMITS}.`,
  ],
  overloaded: NOT_YOURS,
  server_error: NOT_YOURS,
  shared_capacity: NOT_YOURS,
  gateway_limit: [NOT_GOOGLE],
  unreachable: [`This does not show that Gemini is down. Check the caller’s network, DNS and proxy, then ${STATUS}.`],
};

/** The tier shows in the name of the quota, in the reply's own words, or else in the size of the limit. */
function howToGetMore({ quotaId, message, cause, limit }: Verdict): string {
  const isFreeLimit = cause === 'rpd' && quotaId === null && limit !== null && limit <= FREE_TIER_RPD;
  if (isFreeLimit || /free[ _-]?tier|free quota tier/i.test(`${quotaId} ${message}`))
    return `Google counts the project as on the free tier. For more, link billing in ${BILLING}.`;
  return 'For more, ask Google for a higher limit or tier.';
}

export function advice(fault: AdvisedFault): string[] {
  const { cause, basis, reply } = fault;
  const [first = '', ...rest] = specificAdvice(fault, 'generativelanguage.googleapis.com') ?? ADVICE[cause];
  // Nobody should pay for a higher tier on the strength of an inference.
  const needsMore = basis === 'stated' && (familyOf(cause) === 'daily' || cause === 'no_quota');
  return [needsMore ? `${first} ${howToGetMore(reply)}` : first, ...rest];
}
