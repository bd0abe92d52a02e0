import { dig, parseJson } from '../common/json.ts';

export type FetchInput = Parameters<typeof fetch>[0];

const MODEL_IN_PATH =
  /\/models\/([\w.-]{1,100})(?::|%3[Aa])(?:generateContent|streamGenerateContent|embedContent|batchEmbedContents|predict)(?:\?|$)/;
const LOCATION_IN_PATH = /\/projects\/[^/]{1,100}\/locations\/([a-z0-9-]{1,40})\//;
const MODEL_IN_BODY = /\/(?:interactions|chat\/completions|responses|embeddings)(?:\?|$)/;

export function urlOf(input: FetchInput): string {
  return input instanceof Request ? input.url : String(input);
}

/** Whether a request names its model in its body, and not in its address. */
export function namesModelInBody(url: string): boolean {
  return MODEL_IN_BODY.test(url);
}

/** Most clients put it first, which spares reading or parsing a large prompt. */
export function leadingModel(body: string): string | undefined {
  return /^\s*\{\s*"model":\s*"([^"\\]{1,100})"/.exec(body)?.[1];
}

function modelInBody(body: string): string | undefined {
  const model = leadingModel(body) ?? dig(parseJson(body.trimStart()), 'model');
  return typeof model === 'string' && /^[\w.:@/-]{1,100}$/.test(model) ? model.replace(/^models\//, '') : undefined;
}

/** The model whose quota a request spends, as `model@location` on Vertex AI; `undefined` for any other request, such as an upload. */
export function modelIn(url: string, body: string): string | undefined {
  const model = namesModelInBody(url) ? modelInBody(body) : MODEL_IN_PATH.exec(url)?.[1];
  const location = LOCATION_IN_PATH.exec(url)?.[1];
  return model && location ? `${model.replace(/^google\//, '')}@${location}` : model;
}

export async function modelOf(input: FetchInput, init: RequestInit | undefined): Promise<string | undefined> {
  const url = urlOf(input);
  const isInRequest = input instanceof Request && input.body && !init?.body && namesModelInBody(url);
  return modelIn(url, isInRequest ? await input.clone().text() : typeof init?.body === 'string' ? init.body : '');
}

export function canResend(init: RequestInit | undefined): boolean {
  const body: unknown = init?.body;
  return typeof body !== 'object' || body === null || !(Symbol.asyncIterator in body || 'getReader' in body);
}

export function keysOf(input: FetchInput, init: RequestInit | undefined): (string | undefined)[] {
  const headers = new Headers(init?.headers ?? (input instanceof Request ? input.headers : undefined));
  const inQuery = /[?&]key=([^&]+)/.exec(urlOf(input))?.[1];
  return [headers.get('x-goog-api-key') ?? undefined, headers.get('authorization')?.replace(/^Bearer /i, ''), inQuery];
}
