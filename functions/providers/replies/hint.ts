import { retryAfterSeconds } from '../../common/retry-after.ts';
import { SECOND } from '../../common/time.ts';
import { isWebPage } from './flatten.ts';

const RETRY_INFO = /retry_?delay[":= {]{1,8}(?:seconds[": =]{1,4}(\d{1,9})|(\d{1,9}(?:\.\d{1,9})?)s)/i;
const PASTED_HEADER = /\bretry-after[":= [,]{1,6}(\d{1,9})\b/i;
const PASTED_MILLISECONDS = /\bretry[-_]?after[-_]?ms[":= [,]{1,6}(\d{1,12})\b/i;
const AMOUNT =
  /(\d{1,9}(?:\.\d{1,12})?) ?(ms|milliseconds?|h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])/gi;
const SENTENCE = new RegExp(`\\b(?:retry|try again|resets?) (?:in|after) ((?:${AMOUNT.source} ?){1,4})`, 'i');

function unitSeconds(unit: string): number {
  if (/^(?:ms|milli)/i.test(unit)) return 0.001;
  if (/^h/i.test(unit)) return 3600;
  return /^m/i.test(unit) ? 60 : 1;
}

function fromSentence(flat: string): number | null {
  // The "try again in 30 seconds" of Google's error pages is fixed text.
  const duration = isWebPage(flat) ? undefined : SENTENCE.exec(flat)?.[1];
  if (!duration) return null;
  let seconds = 0;
  for (const [, amount, unit] of duration.matchAll(AMOUNT)) seconds += Number(amount) * unitSeconds(unit ?? '');
  return seconds;
}

/** The server's own hint, in seconds: RetryInfo, else `Retry-After`, else the message. */
export function readHint(flat: string, retryAfter: string | undefined, now: number): number | null {
  const info = RETRY_INFO.exec(flat);
  if (info) return Number(info[1] ?? info[2]);
  const milliseconds = PASTED_MILLISECONDS.exec(flat)?.[1];
  if (milliseconds && !retryAfter) return Number(milliseconds) / SECOND;
  return retryAfterSeconds(retryAfter ?? PASTED_HEADER.exec(flat)?.[1], now) ?? fromSentence(flat);
}
