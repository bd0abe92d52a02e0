import { clip } from '../../common/redact.ts';
import { SECOND } from '../../common/time.ts';
import { duration, number, sentences } from '../../common/words.ts';
import { familyOf } from '../../detection/causes.ts';
import type { Explained } from '../../detection/diagnosis.ts';
import { callsForPerson } from '../../detection/diagnosis.ts';
import { type Provider, providerOf } from '../../providers/provider.ts';
import type { Verdict } from '../../providers/replies/classify.ts';
import { isMissingKey } from '../../providers/replies/classify.ts';
import type { Reason } from '../../providers/replies/reasons.ts';
import type { Resets } from '../../providers/resets.ts';
import { code, when } from '../../slack/text.ts';
import { WORDING } from './causes.ts';

// The parts that an alert, a check and an explanation all have.

const REASON_TITLES: Partial<Record<Reason, string>> = {
  sign_in: 'The monitor cannot sign in to Google',
  token_expired: 'Access token refused',
  api_disabled: 'API turned off',
  provisioned_throughput: 'Provisioned Throughput used up',
  live_sessions: 'Too many Live sessions',
  gateway_budget: 'The gateway’s budget is spent',
  gateway_rate: 'The gateway’s own rate limit',
  gateway_cooldown: 'The gateway has paused this model',
  gateway_channel: 'The gateway has no route to this model',
};

/** Who gave a reply, as the start of a sentence. */
export function speakerOf(reply: Verdict): string {
  const { gateway } = reply;
  if (gateway?.spoke) return gateway.name;
  return providerOf(reply).name + (gateway ? `, through ${gateway.name},` : '');
}

export function titleOf({ cause, inference, basis, reply }: Explained): string {
  if (cause === 'unreachable' && 'status' in reply) return 'The monitor cannot see Gemini';
  if (isMissingKey(reply)) return 'The monitor has no API key';
  const byReason = reply.reason && reply.cause === cause && REASON_TITLES[reply.reason];
  if (byReason) return byReason;
  if (cause === 'auth' && reply.provider === 'vertex') return 'Credentials refused';
  if (cause === 'server_error' && reply.status === null) return 'Model timing out';
  if (inference === 'below_limits') return 'Refused with 429, but not for your quota';
  if (inference === 'fresh_minutes') return 'Refused with 429, possibly the daily quota';
  return sentences(WORDING[cause].title, basis === 'inferred' && '(inferred)');
}

/** Fits inside a sentence. */
export function causeName({ cause, reply }: Explained): string {
  if (reply.reason === 'sign_in' || reply.reason === 'token_expired') return 'sign-in refused';
  if (cause === 'auth') return isMissingKey(reply) ? 'no key set' : 'key refused';
  return cause === 'server_error' && reply.status === null ? 'timeouts' : WORDING[cause].name;
}

function dailyOutlook(provider: Provider, { expected, missed }: Resets, zone: string): string {
  const resetName = (at: number): string =>
    provider.quotaDay(at).from === at ? provider.resetName : 'Google’s retry hint';
  const [earlier, later] = expected;
  if (earlier === undefined)
    return `Overdue: the reset was due ${when(missed ?? 0, zone)}. Checking again for ten minutes.`;
  if (later === undefined) return `*${when(earlier, zone)}* (${resetName(earlier)}).`;
  return `Plan for *${when(later, zone)}* (${resetName(later)}). It may clear ${when(earlier, zone)} (${resetName(earlier)}).`;
}

/** When it should clear. */
export function outlook({ cause, reply, resets, inference }: Explained, zone: string): string {
  if (inference === 'below_limits') return 'Google gives no time.';
  if (reply.reason === 'service_agents') return 'Within a few minutes.';
  const provider = providerOf(reply);
  if (cause === 'unknown_429' && resets) return `If it is the daily quota: ${dailyOutlook(provider, resets, zone)}`;
  if (cause === 'spend_cap')
    return `When the cap is raised, or else about ${when(provider.expectedRecovery({ ...reply, cause }) ?? 0, zone)}.`;
  const hint = reply.retryAfterSeconds === null ? null : duration(reply.retryAfterSeconds * SECOND);
  switch (familyOf(cause)) {
    case 'daily':
      return dailyOutlook(provider, resets ?? provider.firstResets(reply), zone);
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
    case 'overload':
      return 'Google gives no time.';
    case 'gateway':
      if (callsForPerson({ cause, reply }))
        return 'When someone changes the gateway’s settings, or it resets the limit itself.';
      return hint ? `The gateway asked for a wait of ${hint}.` : 'The gateway gives no time.';
    case 'network':
      return 'Not known.';
    default:
      return 'When someone fixes it. It will not clear by itself.';
  }
}

export function limitLine({ cause, basis, reply }: Explained): string | undefined {
  const { unit } = WORDING[cause];
  if (reply.limit === null)
    return basis === 'stated' && unit
      ? `Google says that the limit on ${unit} was reached, but not how high it is.`
      : undefined;
  return `${sentences(number(reply.limit), unit)}, stated by Google${cause === 'unknown_429' ? ', which does not say whether that is for a minute or a day' : ''}.`;
}

export function adviceFor(explained: Explained): string[] {
  if (isMissingKey(explained.reply))
    return ['Put the project’s key in `.env`. On AWS, then run `quota-canary secrets`.'];
  return providerOf(explained.reply).advice(
    explained.inference === 'below_limits' ? { ...explained, cause: 'overloaded' } : explained,
  );
}

/** A quota's name says all that its message does, without the retry hint that misleads on a daily limit. */
export function quotedReply({ status, quotaId, message }: Verdict & { status?: number | null }): string {
  const words = quotaId ?? shortened(message);
  return [status && `HTTP ${status}`, words && code(words)].filter(Boolean).join(' · ');
}

/** Drops the sentences that every quota refusal carries, which would push the telling ones out of sight. */
export function shortened(message: string): string {
  const telling = message.replace(
    /(?:For more information on this error|To monitor your current usage), head to: \S+ ?/g,
    '',
  );
  return clip(telling, 300);
}
