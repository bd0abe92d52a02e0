import { UsageError } from './usage-error.ts';

/** The error never repeats the value, which may be a secret. */
export function addressIn(setting: string, value: string): URL {
  const url = URL.parse(value);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new UsageError(`${setting} must be an http or https address, with no password in it.`);
}
