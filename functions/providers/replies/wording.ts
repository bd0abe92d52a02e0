import type { Cause } from '../../detection/causes.ts';

type Rule = readonly [RegExp, Cause];

/** Sentences that settle the cause under any status. The ordinary quota message says "billing" too, so no one word does. */
const DECISIVE: Rule[] = [
  [/spend-based rate limit|spending rate has exceeded/i, 'spend_window'],
  [
    /(?:exceeded|reached|hit) [^.]{0,40}spend(?:ing)? (?:cap|limit)|spend(?:ing)? cap [^.]{0,20}(?:exceeded|reached|breached)/i,
    'spend_cap',
  ],
  [
    /location is not supported|(?<!temporarily )(?:not available|unavailable|not supported) in your (?:country|region|location)/i,
    'region',
  ],
  [/prepay[^.]{0,40}(?:depleted|exhausted|empty)|payment_required/i, 'billing'],
  [
    /\bdunning\b|BILLING_DISABLED|requires billing to be enabled|only (?:accessible|available) to billed users/i,
    'billing',
  ],
  [
    /billing account [^.]{0,80}(?:disabled|closed|delinquent|suspended|past due)|billing is (?:disabled|not enabled)/i,
    'billing',
  ],
  [
    /CONSUMER_SUSPENDED|PUP_LIMITED_DISABLED|API_KEY_\w{1,20}_BLOCKED|SERVICE_DISABLED|IAM_PERMISSION_DENIED|ACCESS_TOKEN_SCOPE_INSUFFICIENT|has been suspended/,
    'permission',
  ],
  [
    /API_KEY_(?:INVALID|EXPIRED)|API key (?:not valid|expired|not found|was reported as leaked|is (?:missing|invalid))/i,
    'auth',
  ],
  [
    /unregistered callers|(?:invalid|incorrect) API key|pass a valid API key|missing (?:or invalid )?authorization header/i,
    'auth',
  ],
  // Client libraries report these under any status, such as gRPC's 503.
  [/metadata from plugin failed.{0,300}(?:Connection|Timeout|timed out|resolve)/, 'unreachable'],
  [
    /metadata from plugin failed|ACCESS_TOKEN_(?:EXPIRED|TYPE_UNSUPPORTED)|Reauthentication is needed|\binvalid_grant\b|DefaultCredentialsError|default credentials were not found|Could not load the default credentials|auth\.exceptions\.RefreshError/i,
    'auth',
  ],
  [/Maximum concurrent se|concurrent (?:live )?sessions/i, 'short_term'],
  // The project's own reserved capacity is full, which is a limit on its rate.
  [/Exceeded the Provisioned Throughput/i, 'short_term'],
  [/(?:doesn"t|does not) have a free quota tier|not available (?:on|in|for) the free tier/i, 'no_quota'],
];

/** Weaker than a named quota, stronger than a status. */
const SUGGESTIVE: Rule[] = [
  [
    /Resource exhausted\. Please try again later|error-code-429|prefill[ _]queue|"cause": ?"shared_capacity"/i,
    'shared_capacity',
  ],
  [
    /MODEL_CAPACITY_EXHAUSTED|no capacity available|(?:is|are) (?:currently )?overloaded|experiencing high demand|\bOVERLOADED_[A-Z]/i,
    'overloaded',
  ],
  [
    /\bmodels?\b(?:.{0,120}(?:is not found|was not found|no longer available)|(?: \S{0,100}[\d"]\S{0,50})? does not exist)|model_not_found/i,
    'model_not_found',
  ],
];

/** What a 429 that lists no violation may still say. */
const RATE_WORDING: Rule[] = [
  [
    /(?:grounding|file storage|cached? ?content|batch|enqueued)[^.]{0,40}(?:quota|limit)|(?:quota|limit)[^.]{0,40}(?:grounding|enqueued)/i,
    'tool_quota',
  ],
  [/tokens? per day|daily token/i, 'tpd'],
  [/\bdaily [\w. -]{0,40}(?:quota|limit)|requests? per day|-per-day\b|code"?[:=] ?"?quota_exceeded/i, 'rpd'],
  [/tokens? per min/i, 'tpm'],
  [/requests? per min/i, 'rpm'],
  [/images? per min/i, 'ipm'],
  [/per[- ](?:minute|second)|code"?[:=] ?"?rate_limit_exceeded/i, 'short_term'],
];

const NO_REPLY =
  /\b(?:ECONNRE(?:FUSED|SET)|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|UND_ERR_\w{1,30}|\w{0,12}Connect(?:ion)?(?:Error|Exception|Timeout)|ReadTimeout|(?:UnknownHost|SocketTimeout)Exception)\b|fetch failed|dial tcp|connection (?:refused|reset)|name resolution|could not resolve host|no such host|socket hang up|APITimeoutError|request timed out|context deadline exceeded|litellm\.Timeout|IOException: timeout/i;

function firstCause(rules: Rule[], flat: string): Cause | undefined {
  return rules.find(([pattern]) => pattern.test(flat))?.[1];
}

export function decisiveCause(flat: string): Cause | undefined {
  return firstCause(DECISIVE, flat);
}

export function suggestedCause(flat: string): Cause | undefined {
  return firstCause(SUGGESTIVE, flat);
}

export function rateCause(flat: string): Cause | undefined {
  // Prose that lists a plan's limits does not say which was hit.
  return /\bper day\b/i.test(flat) && /\bper min/i.test(flat) ? undefined : firstCause(RATE_WORDING, flat);
}

export function tellsOfNoReply(flat: string): boolean {
  return NO_REPLY.test(flat);
}

/** What is not found is a route, a file or a cache. */
export function missesSomethingElse(flat: string): boolean {
  return /page not found|cannot (?:POST|GET)|no (?:such )?route|route not found|\b(?:files|cachedContents|batches)\/\w/i.test(
    flat,
  );
}

/** Such an error repeats the caller's input, whose words must not be taken for Google's. */
export function quotesTheRequest(flat: string): boolean {
  return /Invalid value at|Invalid JSON payload|field_?Violations/i.test(flat) && !/API_KEY_INVALID/.test(flat);
}
