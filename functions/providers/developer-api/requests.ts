import { GOOGLE_URL } from '../../targets/fleet.ts';
import type { Endpoint, HttpRequest } from '../request.ts';

export function apiRoot(baseUrl: string): string {
  return /\/v\d\w*$/.test(baseUrl) ? baseUrl : `${baseUrl}/v1beta`;
}

/** Google's own layout for a bare host or one that ends in /v1beta; otherwise the address that an OpenAI client would get. */
function openAiRoot(baseUrl: string): string {
  const { pathname } = new URL(baseUrl);
  return pathname === '/' || pathname.endsWith('/v1beta') ? `${apiRoot(baseUrl)}/openai` : baseUrl;
}

export function generateBody(model: string): object {
  const contents = [{ role: 'user', parts: [{ text: 'hi' }] }];
  // No thinking or sampling setting is valid on every model.
  if (!/-tts\b/.test(model)) return { contents, generationConfig: { maxOutputTokens: 1 } };
  const speechConfig = { voiceConfig: { prebuiltVoiceConfig: { voiceName: 'Kore' } } };
  return { contents, generationConfig: { responseModalities: ['AUDIO'], speechConfig } };
}

/** The smallest valid request that counts against the model's quota. */
export function probeRequest({ baseUrl, api, model }: Endpoint): HttpRequest {
  const root = apiRoot(baseUrl);
  const keyHeader = 'x-goog-api-key';
  switch (api) {
    case 'generate':
      return { url: `${root}/models/${model}:generateContent`, body: generateBody(model), keyHeader };
    case 'embed':
      return { url: `${root}/models/${model}:embedContent`, body: { content: { parts: [{ text: 'a' }] } }, keyHeader };
    case 'interactions': {
      // Interactions are stored for weeks unless told not to be.
      const body = { model, input: 'hi', store: false, generation_config: { max_output_tokens: 1 } };
      return { url: `${root}/interactions`, body, keyHeader };
    }
    case 'openai': {
      const body = { model, messages: [{ role: 'user', content: 'hi' }], max_tokens: 1 };
      return { url: `${openAiRoot(baseUrl)}/chat/completions`, body, keyHeader: 'authorization' };
    }
  }
}

/** `models.get`, which spends no quota. */
export function metadataRequest({ baseUrl, api, model }: Endpoint): HttpRequest {
  if (api === 'openai' && !baseUrl.startsWith(GOOGLE_URL)) {
    return { url: `${openAiRoot(baseUrl)}/models/${model}`, keyHeader: 'authorization' };
  }
  return { url: `${apiRoot(baseUrl.replace(/\/openai$/, ''))}/models/${model}`, keyHeader: 'x-goog-api-key' };
}

/** `models.list`, of one model. */
export function reachabilityRequest(endpoint: Endpoint): HttpRequest {
  const { url, keyHeader } = metadataRequest(endpoint);
  return { url: `${url.slice(0, -endpoint.model.length - 1)}?pageSize=1`, keyHeader };
}
