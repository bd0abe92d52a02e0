import { UsageError } from '../common/usage-error.ts';

/** A POST of JSON. */
export interface EventRequest {
  url: string;
  headers: Record<string, string>;
  body: string;
}

/** The error never repeats the value, which is a secret. */
export function addressIn(variable: string, value: string): URL {
  const url = URL.parse(value);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new UsageError(`${variable} must be an http or https address, with no password in it.`);
}
