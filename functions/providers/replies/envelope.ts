import { dig } from '../../common/json.ts';
import { readFrames } from './frames.ts';
import { fromStatusOn, isGoogleError } from './status.ts';

// Tells the server's words from the talk of the program that logged them.

const MOST_ENVELOPE_CHARACTERS = 20_000;
const HEDGED =
  /[^.;:(){}"]{0,80}\b(?:likely|probabl[ye]|possibl[ye]|perhaps|may ?be|might|assum\w{1,4}|suspect\w{0,3}|seems?|looks like|treat(?:ed|ing)? (?:\w{1,5} )?as|guess\w{0,3})\b[^.;)}"]{0,120}/gi;

/** Google's own error object, to its closing brace, without what a log or a gateway has put round it. */
export function googlesEnvelope(flat: string): string | undefined {
  const start = flat.search(/\{ ?"error" ?: ?\{ ?"code"/);
  const from = start >= 0 ? start : flat.search(/\{ ?"error" ?: ?\{/);
  if (from < 0 || !isGoogleError(flat.slice(from))) return undefined;
  let depth = 0;
  for (const { 0: brace, index } of flat.slice(from, from + MOST_ENVELOPE_CHARACTERS).matchAll(/[{}]/g)) {
    depth += brace === '{' ? 1 : -1;
    const envelope = depth === 0 && flat.slice(from, from + index + 1);
    if (envelope) return isGoogleError(envelope) ? envelope : flat.slice(from);
  }
  return flat.slice(from);
}

/** The part in which a limit may be named. Google's bare sentence names none, so what stands beside it is a guess. */
export function statedPart(flat: string): string {
  const stated = fromStatusOn(flat);
  return /exhausted \(e\.g\. check quota\)/.test(stated) || !/limit|quota|per\b/i.test(stated)
    ? ''
    : stated.slice(0, MOST_ENVELOPE_CHARACTERS).replace(HEDGED, '');
}

/** The innermost server's own sentence, which often holds the fix. */
export function serversSentence(text: string, flat: string): string {
  const error = dig(readFrames(text)[0], 'error');
  const [message, raw] = [dig(error, 'message'), dig(error, 'metadata', 'raw')];
  const whole = typeof raw === 'string' ? raw : message;
  if (typeof whole === 'string' && !/\{\s*\\*"error/.test(whole)) return whole.replace(/\s+/g, ' ').trim();
  const quoted =
    /"raw": ?"(?!\{)([^"]{1,1000})/.exec(flat)?.[1] ??
    /\b(?:message|details)"? ?[:=] ?"(?!\{|litellm\.)(.{1,1000}?)(?:" ?(?:, ?"\w{1,20}" ?:|[}\]]|$)|$)/i.exec(
      flat.slice(0, MOST_ENVELOPE_CHARACTERS),
    )?.[1];
  return (quoted ?? /<title>([^<]{1,200})/i.exec(flat)?.[1] ?? fromStatusOn(flat)).trim();
}
