import { MINUTE, SECOND, startOfMinute } from '../../functions/common/time.ts';
import type { Cause } from '../../functions/detection/causes.ts';
import type { Target } from '../../functions/targets/fleet.ts';
import { FREE_TIER_RPD, requestsPerDay } from '../../functions/targets/limits.ts';
import type { Met } from './fault-injector.ts';
import type { Canned } from './stand-in.ts';

export type Subject = Pick<Target, 'model' | 'rpd' | 'rpm' | 'tpm'> & Partial<Pick<Target, 'provider'>>;

const OVER_QUOTA = 'You exceeded your current quota, please check your plan and billing details.';

export function googleError(code: number, status: string, message: string, details?: object[]): Canned {
  return { status: code, body: { error: { code, message, status, details } } };
}

export function detail(type: string, fields: object): object {
  return { '@type': `type.googleapis.com/google.rpc.${type}`, ...fields };
}

function exhausted(message: string, details?: object[]): Canned {
  return googleError(429, 'RESOURCE_EXHAUSTED', message, details);
}

function quotaFor(cause: Cause, { rpd, rpm, tpm }: Subject): [id: string, metric: string, limit: number] | undefined {
  const tokens = 'generate_content_paid_tier_input_token_count';
  const daily = rpd === 'unlimited' ? 1_000_000 : requestsPerDay({ rpd });
  const quotas: Partial<Record<Cause, [string, string, number]>> = {
    rpm: ['GenerateRequestsPerMinutePerProjectPerModel', 'generate_requests_per_model', rpm ?? 1000],
    tpm: ['GenerateContentInputTokensPerModelPerMinute', tokens, tpm ?? 1_000_000],
    ipm: ['GenerateImagesPerMinutePerProjectPerModel', 'generate_images_per_model', 20],
    rpd:
      daily <= FREE_TIER_RPD
        ? ['GenerateRequestsPerDayPerProjectPerModel-FreeTier', 'generate_content_free_tier_requests', daily]
        : ['GenerateRequestsPerDayPerProjectPerModel', 'generate_requests_per_model_per_day', daily],
    tpd: ['GenerateContentInputTokensPerModelPerDay', tokens, 50_000_000],
    no_quota: ['GenerateRequestsPerMinutePerProjectPerModel-FreeTier', 'generate_content_free_tier_requests', 0],
    tool_quota: ['FileStorageBytesPerProject', 'file_storage_bytes', 2 ** 34],
  };
  return quotas[cause];
}

function quotaRefusal([quotaId, name, limit]: [string, string, number], model: string, waitMs: number): Canned {
  const quotaMetric = `generativelanguage.googleapis.com/${name}`;
  // Google leaves a zero limit out, and rounds the delay down.
  const violation = {
    quotaMetric,
    quotaId,
    quotaDimensions: { location: 'global', model },
    quotaValue: limit ? String(limit) : undefined,
  };
  const message = `${OVER_QUOTA}\n* Quota exceeded for metric: ${quotaMetric}, limit: ${limit}, model: ${model}\nPlease retry in ${waitMs / SECOND}s.`;
  return exhausted(message, [
    detail('QuotaFailure', { violations: [violation] }),
    detail('RetryInfo', { retryDelay: `${Math.floor(waitMs / SECOND)}s` }),
  ]);
}

function otherRefusal(cause: Cause, model: string, key: string): Canned | undefined {
  const refusals: Partial<Record<Cause, Canned>> = {
    short_term: {
      status: 429,
      body: { error: { code: 'rate_limit_exceeded', message: 'The per-minute or per-second limit was exceeded.' } },
    },
    spend_window: exhausted('You exceeded your spend-based rate limit.'),
    spend_cap: exhausted('Your project has exceeded its monthly spending cap.'),
    billing: googleError(402, 'RESOURCE_EXHAUSTED', 'Your prepayment credits are depleted.'),
    auth: googleError(400, 'INVALID_ARGUMENT', 'API key not valid.', [
      detail('ErrorInfo', { reason: 'API_KEY_INVALID' }),
    ]),
    // Google really does echo the key here.
    permission: googleError(403, 'PERMISSION_DENIED', `Consumer 'api_key:${key}' has been suspended.`),
    region: googleError(400, 'FAILED_PRECONDITION', 'User location is not supported for the API use.'),
    model_not_found: googleError(404, 'NOT_FOUND', `models/${model} is not found for API version v1beta.`),
    bad_request: googleError(400, 'INVALID_ARGUMENT', 'Request contains an invalid argument.'),
    overloaded: googleError(503, 'UNAVAILABLE', 'This model is currently experiencing high demand.'),
    shared_capacity: exhausted('Resource exhausted. Please try again later.'),
    gateway_limit: {
      status: 429,
      body: { error: { message: 'No deployments available for selected model, Try again in 5 seconds.', code: '429' } },
    },
    server_error: googleError(500, 'INTERNAL', 'An internal error has occurred.'),
  };
  return refusals[cause];
}

function vertexRefusal(cause: Cause, model: string): Canned | undefined {
  const quota = (name: string): Canned =>
    exhausted(
      `Quota exceeded for aiplatform.googleapis.com/${name}_per_minute_per_base_model with base model: ${model}.`,
    );
  const refusals: Partial<Record<Cause, Canned>> = {
    rpm: quota('generate_content_requests'),
    tpm: quota('generate_content_input_tokens'),
    auth: googleError(401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.'),
    permission: googleError(
      403,
      'PERMISSION_DENIED',
      "Permission 'aiplatform.endpoints.predict' denied on resource (or it may not exist).",
    ),
    billing: googleError(403, 'PERMISSION_DENIED', 'This API method requires billing to be enabled.', [
      detail('ErrorInfo', { reason: 'BILLING_DISABLED' }),
    ]),
    spend_cap: googleError(
      403,
      'PERMISSION_DENIED',
      'Spend cap breached for project: projects/1 for service: aiplatform.googleapis.com',
    ),
    model_not_found: googleError(
      404,
      'NOT_FOUND',
      `Publisher Model \`${model}\` was not found or your project does not have access to it.`,
    ),
  };
  return refusals[cause];
}

/** The reply that Gemini gives to a request that meets a fault. */
export function refusalFor(met: Met, subject: Subject, key: string, now: number): Canned {
  const unnamed = exhausted('Resource has been exhausted (e.g. check quota).');
  const quota = quotaFor(met.cause, subject);
  const hintAt = met.hintAt !== undefined && met.hintAt > now ? met.hintAt : startOfMinute(now) + MINUTE;
  const named =
    (subject.provider === 'vertex' ? vertexRefusal(met.cause, subject.model) : undefined) ??
    (quota ? quotaRefusal(quota, subject.model, hintAt - now) : otherRefusal(met.cause, subject.model, key)) ??
    unnamed;
  return met.bare && named.status === 429 ? unnamed : named;
}

export function successFor(path: string, model: string, id: number): object {
  if (path.endsWith(':embedContent')) return { embedding: { values: [0.01, -0.02] } };
  if (path.endsWith(':predict')) return { predictions: [{ embeddings: { values: [0.01, -0.02] } }] };
  if (path.endsWith('/interactions'))
    return { id: `sandbox-${id}`, status: 'incomplete', model, steps: [], usage: { total_tokens: 2 } };
  if (path.endsWith('/completions'))
    return { id: `sandbox-${id}`, choices: [{ finish_reason: 'length', message: { role: 'assistant' } }] };
  return {
    candidates: [{ content: {}, finishReason: 'MAX_TOKENS' }],
    usageMetadata: { promptTokenCount: 1, totalTokenCount: 1 },
    modelVersion: model,
    responseId: `sandbox-${id}`,
  };
}
