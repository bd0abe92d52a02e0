import { generateBody } from '../developer-api/requests.ts';
import type { Endpoint, HttpRequest } from '../request.ts';

const keyHeader = 'x-goog-api-key';

export function hostFor(location: string): string {
  if (location === 'global') return 'https://aiplatform.googleapis.com';
  return location.includes('-')
    ? `https://${location}-aiplatform.googleapis.com`
    : `https://aiplatform.${location}.rep.googleapis.com`;
}

function apiRoot(baseUrl: string): string {
  return /\/v\d\w*$/.test(baseUrl) ? baseUrl : `${baseUrl}/v1`;
}

/** A key of express mode belongs to no project that a path could name. */
function locationRoot({ baseUrl, cloudProject, location }: Endpoint): string {
  return apiRoot(baseUrl) + (cloudProject ? `/projects/${cloudProject}/locations/${location}` : '');
}

function modelUrl(endpoint: Endpoint): string {
  return `${locationRoot(endpoint)}/publishers/google/models/${endpoint.model}`;
}

export function probeRequest(endpoint: Endpoint): HttpRequest {
  const { api, model } = endpoint;
  // Without this, a probe would use, and so test, the project's Provisioned Throughput.
  const common = { keyHeader, headers: { 'x-vertex-ai-llm-request-type': 'shared' } } as const;
  if (api === 'embed')
    return { ...common, url: `${modelUrl(endpoint)}:predict`, body: { instances: [{ content: 'a' }] } };
  if (api !== 'openai') return { ...common, url: `${modelUrl(endpoint)}:generateContent`, body: generateBody(model) };
  const body = { model: `google/${model}`, messages: [{ role: 'user', content: 'hi' }], max_tokens: 1 };
  return { ...common, url: `${locationRoot(endpoint)}/endpoints/openapi/chat/completions`, body };
}

/** The model's entry in the catalogue, which names no project. */
export function reachabilityRequest({ baseUrl, model }: Endpoint): HttpRequest {
  return { url: `${apiRoot(baseUrl)}/publishers/google/models/${model}`, keyHeader };
}

/** `countTokens`, which is free, and tests the role and the model's location too. Only Gemini's generating models have it. */
export function metadataRequest(endpoint: Endpoint): HttpRequest {
  if (endpoint.api === 'embed' || !/^gemini-(?!.*(?:live|audio))/.test(endpoint.model))
    return reachabilityRequest(endpoint);
  return {
    url: `${modelUrl(endpoint)}:countTokens`,
    body: { contents: [{ role: 'user', parts: [{ text: 'hi' }] }] },
    keyHeader,
  };
}
