import type { Target } from '../targets/fleet.ts';

export type Endpoint = Pick<Target, 'baseUrl' | 'api' | 'model'>;

/** A request, short of the key. */
export interface HttpRequest {
  url: string;
  body?: object;
  /** The header that carries the key. */
  keyHeader: 'x-goog-api-key' | 'authorization';
}

export function headersFor({ keyHeader, body }: HttpRequest, key: string): Record<string, string> {
  return {
    [keyHeader]: keyHeader === 'authorization' ? `Bearer ${key}` : key,
    ...(body && { 'content-type': 'application/json' }),
  };
}

/** The same request for a shell, which takes the key from `GEMINI_API_KEY`. */
export function curlFor(request: HttpRequest): string {
  const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
  const headers = Object.entries(headersFor(request, '$GEMINI_API_KEY')).map(
    ([name, value]) => `-H "${name}: ${value}"`,
  );
  return [`curl -i ${quoted(request.url)}`, ...headers, `-d ${quoted(JSON.stringify(request.body))}`].join(' \\\n  ');
}
