import parseDuration from 'parse-duration';
import type { Target } from '../targets/fleet.ts';
import { matchTargets } from '../targets/names.ts';

// Seconds are no unit here, or the reason in "2h 503s" would be taken for a time.
const UNIT = '(?:m(?:in(?:ute)?s?)?|h(?:ou)?(?:rs?)?|d(?:ays?)?|w(?:ee)?(?:ks?)?|months?)';
const PART = `(?:\\d+(?:[.,]\\d+)? ?|an? )${UNIT}(?![a-z])`;
const DURATION = new RegExp(`(?:^| )(?:for )?(${PART}(?:(?: and | ?)${PART})*(?:(?<=h)\\d\\d)?)[,:]? ?`, 'i');

/** Reads "checkout 2h deploying", or "2h checkout deploying". */
export function readMute(targets: Target[], text: string): { name: string; durationMs: number | null; reason: string } {
  const found = DURATION.exec(text);
  if (!found?.[1]) return { name: text, durationMs: null, reason: '' };
  const durationMs = parseDuration(
    found[1]
      .replace(/\ban? /gi, '1 ')
      .replace(/,(\d{3})\b/, '$1')
      .replace(',', '.'),
  );
  const after = text.slice(found.index + found[0].length).trim();
  if (found.index > 0) return { name: text.slice(0, found.index), durationMs, reason: after };
  const words = after.split(' ');
  const length = [2, 1].find((count) => matchTargets(targets, words.slice(0, count).join(' ')).length > 0) ?? 0;
  return { name: words.slice(0, length).join(' '), durationMs, reason: words.slice(length).join(' ') };
}
