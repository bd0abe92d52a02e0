import { quotaDay } from '../../common/calendar.ts';
import { clip } from '../../common/redact.ts';
import { SECOND } from '../../common/time.ts';
import { type Basis, type Cause, familyOf } from '../../detection/causes.ts';
import { expectedRecovery, firstResets, type Resets } from '../../providers/developer-api/resets.ts';
import type { Verdict } from '../../providers/replies/classify.ts';
import { bullets, sentences } from '../../slack/blocks.ts';
import { code, duration, number, when } from '../../slack/text.ts';
import { RAISE_TIER, WORDING } from './causes.ts';

// The parts that an alert, a check and an explanation all have.

export interface Diagnosis {
  cause: Cause;
  basis: Basis;
  reply: Verdict & { at: number };
  resets?: Resets | null;
}

function resetName(at: number): string {
  return quotaDay(at).from === at ? 'midnight Pacific time' : 'Google’s retry hint';
}

function dailyOutlook({ expected, missed }: Resets, zone: string): string {
  const [earlier, later] = expected;
  if (earlier === undefined)
    return `Overdue: the reset was due ${when(missed ?? 0, zone)}. Checking again for ten minutes.`;
  if (later === undefined) return `*${when(earlier, zone)}* (${resetName(earlier)}).`;
  return `Plan for *${when(later, zone)}* (${resetName(later)}). It may clear ${when(earlier, zone)} (${resetName(earlier)}).`;
}

/** When it should clear. */
export function outlook({ cause, reply, resets }: Diagnosis, zone: string): string {
  if (cause === 'unknown_429' && resets) return `If it is the daily quota: ${dailyOutlook(resets, zone)}`;
  if (cause === 'spend_cap')
    return `When the cap is raised, or else about ${when(expectedRecovery({ ...reply, cause }) ?? 0, zone)}.`;
  const hint = reply.retryAfterSeconds === null ? null : duration(reply.retryAfterSeconds * SECOND);
  switch (familyOf(cause)) {
    case 'daily':
      return dailyOutlook(resets ?? firstResets(reply), zone);
    case 'minute':
      if (cause === 'unknown_429')
        return sentences(
          'Not known: the reply does not say if the limit is a minute’s or a day’s.',
          hint && `It asks for a wait of ${hint}.`,
        );
      return sentences(
        (reply.retryAfterSeconds ?? 0) > 60 ? 'After traffic slows.' : 'Within a minute *after traffic slows*.',
        hint && `Google asked for a wait of ${hint}.`,
      );
    case 'spend':
      return 'Within 10 minutes *after spending slows*.';
    case 'person':
      return 'Not by waiting: someone must act.';
    case 'burst':
      return cause === 'unreachable' ? 'Not known.' : 'Google gives no time.';
  }
}

export function limitLine({ cause, basis, reply }: Diagnosis): string | undefined {
  const { unit } = WORDING[cause];
  if (reply.limit === null)
    return basis === 'stated' && unit ? `Google names the one on ${unit}, but gives no number.` : undefined;
  return `${sentences(number(reply.limit), unit)}, stated by Google${cause === 'unknown_429' ? ' without its window' : ''}.`;
}

export function adviceLines({ cause, basis }: Diagnosis): string[] {
  const [first = '', ...rest] = WORDING[cause].advice;
  // Nobody should pay for a higher tier on the strength of an inference.
  return bullets([sentences(first, familyOf(cause) === 'daily' && basis === 'stated' && RAISE_TIER), ...rest]);
}

/** A quota's name says all that its message does, without the retry hint that misleads on a daily limit. */
export function quotedReply({ status, quotaId, message }: Verdict & { status?: number | null }): string {
  const words = quotaId ?? shortened(message);
  return [status && `HTTP ${status}`, words && code(words)].filter(Boolean).join(' · ');
}

/** Drops the sentences that every quota refusal carries, which would push the telling ones out of sight. */
function shortened(message: string): string {
  const telling = message.replace(
    /(?:For more information on this error|To monitor your current usage), head to: \S+ ?/g,
    '',
  );
  return clip(telling, 300);
}
