import { dig, parseJson } from '../common/json.ts';
import { redact } from '../common/redact.ts';
import { type Family, familyOf } from '../detection/causes.ts';
import { classify, type Verdict } from '../providers/replies/classify.ts';
import { readFrames } from '../providers/replies/frames.ts';
import type { Seen } from './reporter.ts';

export interface Refused {
  status: number;
  body: string;
  retryAfter: string | undefined;
}

const MOST_BODY_CHARACTERS = 8000;
const STATUSES: Partial<Record<Family, number>> = {
  overload: 503,
  network: 504,
  billing: 402,
  access: 403,
  model: 400,
};

/** Refused before any work was done, and likely to pass soon. After a 500 or a 504 the request may have been served. */
export function isRetried({ cause, reason }: Verdict): boolean {
  if (cause === 'ok') return false;
  return (
    familyOf(cause) === 'minute' ||
    cause === 'overloaded' ||
    cause === 'shared_capacity' ||
    reason === 'gateway_rate' ||
    reason === 'gateway_cooldown'
  );
}

function isGooglesOwn(body: string): boolean {
  const error = dig(readFrames(body)[0], 'error');
  const fields = Object.keys(error ?? {})
    .sort()
    .join();
  const isEnvelope = /^[A-Z_]+$/.test(String(dig(error, 'status') ?? 'none'));
  return isEnvelope || (fields === 'code,message' && /^[a-z_]+$/.test(String(dig(error, 'code'))));
}

/** A gateway's error, or a 5xx, may quote the prompt, so of those only the name and size of the quota are passed on. */
function bodyToReport(status: number, body: string, verdict: Verdict): string | undefined {
  if (status < 500 && isGooglesOwn(body)) return JSON.stringify(readFrames(body)[0]);
  if (verdict.cause === 'gateway_limit' || verdict.cause === 'shared_capacity')
    return JSON.stringify({ cause: verdict.cause, reason: verdict.reason });
  return verdict.quotaId
    ? JSON.stringify({ quotaId: verdict.quotaId, quotaValue: verdict.limit ?? undefined })
    : undefined;
}

/** The status that an error inside a 200 would have had as a reply of its own. */
export function statusOfError(body: string, now: number): number {
  const code = Number(dig(parseJson(body), 'error', 'code'));
  if (Number.isInteger(code) && code >= 400 && code <= 599) return code;
  const { cause } = classify({ status: 200, body }, now);
  if (cause === 'ok' || cause === 'server_error') return 500;
  return STATUSES[familyOf(cause)] ?? 429;
}

export function readRefusal(
  { status, body, retryAfter }: Refused,
  { url, keys, sentAt, now }: { url: string; keys: (string | undefined)[]; sentAt: number; now: number },
): { verdict: Verdict; seen: Seen | undefined } {
  const verdict = classify({ url, status, body, retryAfter }, now);
  const { cause } = verdict;
  // The error for a bad request often quotes it.
  if (cause === 'bad_request' || cause === 'tool_quota') return { verdict, seen: undefined };
  const reported = bodyToReport(status, body, verdict);
  return {
    verdict,
    seen: {
      status,
      cause,
      sentAt,
      retryAfter,
      body: reported && redact(reported, keys).slice(0, MOST_BODY_CHARACTERS),
    },
  };
}
