import { clip, redact } from '../../common/redact.ts';
import { type Basis, type Cause, needsPerson, type Outcome } from '../../detection/causes.ts';
import type { ProviderName } from '../../targets/fleet.ts';
import { googlesEnvelope, serversSentence, statedPart } from './envelope.ts';
import { flatten, isWebPage } from './flatten.ts';
import { errorInside, isApiReply, looksLikeSuccess, readFrames } from './frames.ts';
import { type Governing, governingViolation } from './governing.ts';
import { readHint } from './hint.ts';
import { gatewayIn, gatewayLimitIn, holdsGooglesError, isGoogles, isPassedOn, showsVertex } from './layers.ts';
import type { Reason } from './reasons.ts';
import { reasonFor } from './reasons.ts';
import { causeByStatus, readStatus } from './status.ts';
import { readViolations } from './violations.ts';
import {
  decisiveCause,
  missesSomethingElse,
  quotesTheRequest,
  rateCause,
  suggestedCause,
  tellsOfNoReply,
} from './wording.ts';

export interface Reply {
  status: number;
  body: string;
  retryAfter?: string | undefined;
  /** The address that was called, where that is known. */
  url?: string;
}

/** What one reply says, with no regard to any other. */
export interface Verdict {
  /** Whose calendar and advice apply to it. */
  provider: ProviderName;
  cause: Outcome;
  basis: Basis;
  limit: number | null;
  quotaId: string | null;
  retryAfterSeconds: number | null;
  /** The server's words, not yet redacted. */
  message: string;
  /** Only a daily limit is zero, which a spent paid quota also reports. */
  dailyZero: boolean;
  namesAccount: boolean;
  reason?: Reason;
  /** The gateway that the reply names, and whether the words are its own or Google's. */
  gateway?: { name: string; spoke: boolean };
}

const UNNAMED_GATEWAY = 'The gateway';
const MESSAGE_LENGTH = 500;
const LONGEST_MINUTE_HINT_SECONDS = 120;
const SHORTEST_DAILY_HINT_SECONDS = 3600;

export function plainVerdict(cause: Outcome, message = ''): Verdict {
  const basis = cause === 'unknown_429' ? 'unknown' : 'stated';
  return {
    provider: 'developerApi',
    cause,
    basis,
    limit: null,
    quotaId: null,
    retryAfterSeconds: null,
    message,
    dailyZero: false,
    namesAccount: false,
  };
}

const MISSING_KEY = 'The monitor has no key for this project:';

export function missingKeyVerdict(keyNames: string[]): Verdict {
  return plainVerdict('auth', `${MISSING_KEY} ${keyNames.join(' or ')} is not set.`);
}

export function isMissingKey({ cause, message, status }: Verdict & { status?: number | null }): boolean {
  return cause === 'auth' && status === null && message.startsWith(MISSING_KEY);
}

export function redactVerdict<V extends Verdict>(verdict: V, secrets: (string | undefined)[] = []): V {
  return {
    ...verdict,
    message: clip(redact(verdict.message, secrets), MESSAGE_LENGTH),
    quotaId: verdict.quotaId && redact(verdict.quotaId, secrets),
  };
}

export function isLongHint(retryAfterSeconds: number | null): retryAfterSeconds is number {
  return retryAfterSeconds !== null && retryAfterSeconds > LONGEST_MINUTE_HINT_SECONDS;
}

function causeWithoutLimit(flat: string, status: number | undefined): Cause | undefined {
  if (status === undefined) return suggestedCause(flat) ?? (tellsOfNoReply(flat) ? 'unreachable' : undefined);
  const byStatus = causeByStatus(status);
  // Such a 404 is not about the model.
  if (isWebPage(flat) || missesSomethingElse(flat)) return status === 404 ? 'bad_request' : byStatus;
  if (byStatus === 'auth' || byStatus === 'billing' || byStatus === 'permission') return byStatus;
  return suggestedCause(flat) ?? (status === 429 ? rateCause(statedPart(flat)) : undefined) ?? byStatus;
}

function findCause(
  flat: string,
  status: number | undefined,
): (Partial<Governing> & { cause: Cause; reason?: Reason }) | undefined {
  if (status === 400 && quotesTheRequest(flat)) return { cause: 'bad_request' };
  const decisive = decisiveCause(flat);
  if (decisive) return { cause: decisive };
  const reason = gatewayLimitIn(flat, status);
  if (reason) return { cause: 'gateway_limit', reason };
  const governing = governingViolation(readViolations(flat));
  if (governing) {
    return governing.cause === 'unknown_429'
      ? { ...governing, cause: rateCause(statedPart(flat)) ?? 'unknown_429' }
      : governing;
  }
  const cause = causeWithoutLimit(flat, status);
  return cause && { cause };
}

/** Vertex AI has no daily quota for a bare 429 to be, and its fixed quotas name themselves. */
export function onVertex<V extends Verdict>(verdict: V): V {
  const isBare =
    verdict.cause === 'unknown_429' && verdict.quotaId === null && !/Quota exceeded for/i.test(verdict.message);
  const cause = isBare ? 'shared_capacity' : verdict.cause === 'unknown_429' ? 'short_term' : verdict.cause;
  return { ...verdict, provider: 'vertex', cause, basis: cause === verdict.cause ? verdict.basis : 'stated' };
}

/** At another address than Google's, an error that is not in Google's words is the gateway's own. */
function fromGateway(verdict: Verdict, { url, body, status }: Reply): Verdict {
  const { cause, quotaId, gateway } = verdict;
  if (!url || isGoogles(url) || quotaId || cause === 'ok' || cause === 'shared_capacity') return verdict;
  const flat = flatten(body);
  if (!/[a-z]/i.test(body) || holdsGooglesError(flat) || isPassedOn(flat)) return verdict;
  const spoken = { ...verdict, gateway: { name: gateway?.name ?? UNNAMED_GATEWAY, spoke: true } };
  if (cause === 'gateway_limit' || (status !== 402 && status !== 429)) return spoken;
  const reason = status === 402 || needsPerson(cause) ? 'gateway_budget' : 'gateway_rate';
  return { ...spoken, cause: 'gateway_limit', basis: 'stated', limit: null, reason };
}

/** Reads one error, as a reply's body or as a log prints it. */
export function readError(text: string, given: Partial<Reply>, now: number): Verdict | undefined {
  const whole = flatten(text);
  // What a log says round the reply is the caller's own talk.
  const flat = googlesEnvelope(whole) ?? whole;
  const found = findCause(flat, readStatus(whole, given.status));
  if (!found) return undefined;
  const isOwnLimit = found.cause === 'gateway_limit';
  const name = gatewayIn(whole) ?? (isOwnLimit ? UNNAMED_GATEWAY : undefined);
  const verdict: Verdict = {
    ...plainVerdict(found.cause, serversSentence(text, flat)),
    reason: reasonFor(found.cause, whole),
    ...found,
    gateway: name ? { name, spoke: isOwnLimit || !(holdsGooglesError(whole) || isPassedOn(whole)) } : undefined,
    retryAfterSeconds: readHint(whole, given.retryAfter, now),
    namesAccount: /billing account/i.test(flat),
  };
  if (showsVertex(whole) || found.cause === 'shared_capacity') return onVertex(verdict);
  // No per-minute quota asks for a wait of hours.
  const waitsForHours = (verdict.retryAfterSeconds ?? 0) > SHORTEST_DAILY_HINT_SECONDS;
  if (verdict.cause === 'unknown_429' && waitsForHours && /quota/i.test(flat) && /metric|will reset/i.test(flat)) {
    return { ...verdict, cause: /token_count/.test(flat) ? 'tpd' : 'rpd', basis: 'inferred' };
  }
  return verdict;
}

function notFromGemini(status: number): Verdict {
  const words = `HTTP ${status}, but not a reply of the Gemini API. A proxy or a sign-in page may be in the way.`;
  return { ...plainVerdict('unreachable', words), basis: 'unknown' };
}

/** Reads an HTTP reply from Gemini or from a gateway in front of it. */
export function classify(reply: Reply, now: number): Verdict {
  const { status, body, retryAfter } = reply;
  // A proxy or a captive portal that answers with a page of its own has kept the request from Gemini.
  const isProxyPage = /^\s*</.test(body) && isWebPage(body) && !/google\.com|!!1<\/title>/i.test(body);
  if (isProxyPage || status === 407 || status === 511) return notFromGemini(status);
  if (status < 200 || status > 299)
    return fromGateway(readError(body, reply, now) ?? plainVerdict(causeByStatus(status)), reply);
  const frames = readFrames(body);
  const error = errorInside(frames);
  if (error) return readError(error, { retryAfter }, now) ?? plainVerdict('server_error', error);
  if (frames.some(isApiReply) || looksLikeSuccess(body)) return plainVerdict('ok');
  // A captive portal or a wrong address answers 200 too.
  return notFromGemini(status);
}
