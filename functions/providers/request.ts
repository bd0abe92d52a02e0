import type { Target } from '../targets/fleet.ts';

export type Endpoint = Pick<Target, 'baseUrl' | 'api' | 'model' | 'cloudProject' | 'location'>;

/** A request, short of its credential. */
export interface HttpRequest {
  url: string;
  body?: object;
  headers?: Record<string, string>;
  /** The header that carries an API key. */
  keyHeader: 'x-goog-api-key' | 'authorization';
}

/** What a request is sent with. Every part of it is kept out of what is stored or shown. */
export interface Credential {
  key: string;
  /** For a gateway, or to name the project that a token's calls are billed to. */
  headers?: Record<string, string>;
  /** The values from the environment that those headers hold. */
  secrets?: string[];
  /** Set where `key` is an access token, which may have expired: gives a new one. */
  renew?(): Promise<Credential>;
}

export function headersFor({ keyHeader, body, headers }: HttpRequest, credential: Credential): Record<string, string> {
  const header = credential.renew ? 'authorization' : keyHeader;
  return {
    [header]: header === 'authorization' ? `Bearer ${credential.key}` : credential.key,
    ...(body && { 'content-type': 'application/json' }),
    ...headers,
    ...credential.headers,
  };
}

/** Whether Google Cloud's credentials can stand in for an API key. */
export function signsIn({ provider, cloudProject }: Pick<Target, 'provider' | 'cloudProject'>): boolean {
  return provider === 'vertex' && cloudProject !== null;
}

/** The same request for a shell, which takes secrets from its own variables, or a token from gcloud. */
export function curlFor(request: HttpRequest, target: Target): string {
  const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
  const keyHeader = signsIn(target) ? 'authorization' : request.keyHeader;
  const key = signsIn(target) ? '$(gcloud auth print-access-token)' : '$GEMINI_API_KEY';
  const headers = Object.entries(headersFor({ ...request, keyHeader }, { key, headers: target.headers })).map(
    ([name, value]) => `-H "${name}: ${value}"`,
  );
  return [`curl -i ${quoted(request.url)}`, ...headers, `-d ${quoted(JSON.stringify(request.body))}`].join(' \\\n  ');
}
