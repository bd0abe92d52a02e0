import type { Reason } from './reasons.ts';
import { isGoogleError } from './status.ts';

// Which layer a reply comes from: a gateway, Vertex AI or the Developer API.

const GATEWAYS: [RegExp, string][] = [
  [
    /litellm|Received Model Group|No deployments available|"type": ?"(?:expired_key|\w{3,8}_model_access_denied)"/i,
    'LiteLLM',
  ],
  [/openrouter|Provider returned error|free-models-per-/i, 'OpenRouter'],
  [
    /AiGatewayError|gateway\.ai\.cloudflare|cf-aig-|Wholesale rate limit|"result": ?\[\], ?"messages"/i,
    'Cloudflare AI Gateway',
  ],
  [/vercel\.(?:com\/d\?|sh)|\bGateway\w{3,20}Error\b|Vercel AI Gateway/, 'Vercel AI Gateway'],
  [/(?:new|one)[_-]api|\(request id: \d{14}|get_channel_failed/i, 'new-api'],
  [/"message": ?"API rate limit exceeded"/, 'Kong'],
  [/portkey/i, 'Portkey'],
  [/helicone/i, 'Helicone'],
];

const OWN_LIMITS: [RegExp, Reason][] = [
  [
    /No deployments available|(?:is|are) (?:cooling down|in cooldown)|cooldown_list|model_cooldown|no healthy deployments|circuit breaker (?:is )?open/i,
    'gateway_cooldown',
  ],
  [
    /no (?:available|allowed|usable) (?:\w{1,12} )?(?:channels?|providers?|accounts?|(?:api )?keys?)|no (?:endpoints?|channels?|providers?|auth) (?:are |is )?(?:found|available)|get_channel_failed|auth_unavailable|无可用(?:的)?渠道|可用渠道不存在|没有可用/i,
    'gateway_channel',
  ],
  [
    /budget[ _]?(?:has been |limit |is )?(?:exceeded|reached|exhausted)|(?:exceeded|crossed|over) ?(?:\w{1,12} )?budget|requires more credits|(?:insufficient|not enough|out of)[ _](?:credits?|funds|balance|user_quota)|(?:key|credit) limit (?:exceeded|reached)|positive credit balance|(?:user|token) quota is not enough|pre_consume_\w{0,10}quota|[额余]度?(?:已用[尽完]|不足)|预扣费额度失败/i,
    'gateway_budget',
  ],
  [
    /Crossed (?:TPM|RPM)|Max parallel requests?|Rate limit exceeded for (?:api_key|key|team|user|end_user|org|model_per_\w)|Limit type: ?(?:requests|tokens|max_parallel)|over (?:user-)?defined (?:rpm|tpm|rate)|free-models-per-|rate-limited upstream|rate limit exceeded for this gateway|请求数限制|请求过于频繁|负载已?饱和/i,
    'gateway_rate',
  ],
];

/** Google's own sentences, and the names under which gateways pass its errors on. */
const GOOGLES_WORDS =
  /exceeded your current quota|Resource (?:has been )?exhausted|Quota exceeded for |generativelanguage\.googleapis|aiplatform\.googleapis|prepayment credits|model is overloaded|experiencing high demand|spend(?:ing)? cap|spend-based rate limit|API key not valid|(?:Vertex_?AI\w{0,8}|Gemini)Exception|\bRESOURCE_EXHAUSTED\b/i;

/** LiteLLM's `VertexAIException`, and the paths in its tracebacks, show nothing: it prints those for both APIs. */
const VERTEX =
  /aiplatform\.(?:googleapis|\w{2}\.rep|v1|endpoints)|cloud\.google\.com\/(?:vertex-ai|gemini-enterprise-agent-platform)|publishers\/google\/models|Publisher Model|Provisioned Throughput|(?<!(?:mov|switch|migrat|upgrad)\w{0,4} to |try |consider (?:using )?)\bVertex AI\b|\[VertexAI\.|ChatVertexAI|google[_-]vertex|\bvertexai[./](?:generative_models|language_models)|model(?: group)?[=:] ?"?vertex_ai\//i;

export function gatewayIn(flat: string): string | undefined {
  return GATEWAYS.find(([pattern]) => pattern.test(flat))?.[1];
}

export function holdsGooglesError(flat: string): boolean {
  return isGoogleError(flat) || GOOGLES_WORDS.test(flat);
}

/** The gateway says that the error is its provider's. */
export function isPassedOn(flat: string): boolean {
  return /Provider returned error|upstream|bad_response_status_code/i.test(flat);
}

export function isGoogles(url: string): boolean {
  return /^https:\/\/[\w.-]+\.googleapis\.com(?:[:/]|$)/i.test(url);
}

export function showsVertex(flat: string): boolean {
  return VERTEX.test(flat) && !/generativelanguage\.googleapis|ai\.google\.dev/.test(flat);
}

/** The limit of its own for which a gateway refused, under whatever status. Google's error inside its wrapper stays Google's. */
export function gatewayLimitIn(flat: string, status: number | undefined): Reason | undefined {
  // The client passes on only the reason, since a gateway's words may quote the prompt.
  const reported = /"reason": ?"(gateway_(?:budget|rate|cooldown|channel))"/.exec(flat)?.[1];
  if (reported || holdsGooglesError(flat)) return reported as Reason | undefined;
  const stated = OWN_LIMITS.find(([pattern]) => pattern.test(flat))?.[1];
  const isRefusal =
    status !== undefined || gatewayIn(flat) !== undefined || /error|exception|fail|[\u4e00-\u9fff]/i.test(flat);
  if (stated && isRefusal) return stated;
  if (isPassedOn(flat) || !gatewayIn(flat)) return undefined;
  return status === 402 ? 'gateway_budget' : status === 429 ? 'gateway_rate' : undefined;
}
