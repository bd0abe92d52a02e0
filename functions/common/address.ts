import { UsageError } from './usage-error.ts';

/** An http or https address with no password in it. */
export function readUrl(text: string): URL | undefined {
  const url = URL.parse(text);
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined;
}

/** The error never repeats the value, which may be a secret. */
export function addressIn(setting: string, value: string): URL {
  const url = readUrl(value);
  if (url) return url;
  throw new UsageError(`${setting} must be an http or https address, with no password in it.`);
}

/** Google would refuse such a call, but only after its key had crossed the network. */
export function isPlainHttpToGoogle({ protocol, hostname }: URL): boolean {
  return protocol === 'http:' && hostname.endsWith('.googleapis.com');
}
