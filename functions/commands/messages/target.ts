import { clip } from '../../common/redact.ts';
import { iso } from '../../common/time.ts';
import { counted, duration, number, roughShare } from '../../common/words.ts';
import type { Outage } from '../../incidents/incident.ts';
import { planRamp, STEP_MS, stepAt } from '../../incidents/ramp.ts';
import { WORDING } from '../../notifications/messages/causes.ts';
import { boundNote, dailyNote, rampPlan, stepRate } from '../../notifications/messages/ramp.ts';
import type { Mute } from '../../notifications/outbox.ts';
import { plainVerdict } from '../../providers/replies/classify.ts';
import { bullets, context, type Message, say, section } from '../../slack/blocks.ts';
import { code, codeBlock, inert, mention, when } from '../../slack/text.ts';
import type { Target } from '../../targets/fleet.ts';
import type { TargetStatus } from '../../targets/status.ts';

// Answers about one target.

export function rampMessage(status: TargetStatus, inputTokens: number | undefined, now: number): Message {
  const { incident, condition, since } = status;
  const target = { ...status.target, inputTokens: inputTokens ?? status.target.inputTokens };
  const spent = status.isRefilled
    ? ({ cause: 'rpd', basis: 'stated', reply: { ...plainVerdict('rpd'), at: now } } as const)
    : null;
  const ramp = planRamp(target, incident?.diagnosis ?? spent, incident?.relapses ?? 0);
  const step = condition === 'ramping' && !ramp.isFlat ? stepAt(since ?? now, now) : undefined;
  const size = target.inputTokens ? ` at ${number(target.inputTokens)} input tokens a request` : '';
  return {
    text: `Ramp for ${inert(target.id)}`,
    blocks: [
      ...section(
        `*Ramp for* ${code(target.id)}${size}`,
        step !== undefined && `Now at step ${step + 1}, which lasts ${duration(STEP_MS)}: *${stepRate(ramp, step)}*.`,
        rampPlan(ramp),
        dailyNote(ramp),
      ),
      ...context(
        boundNote(ramp),
        target.tpm !== null &&
          !target.inputTokens &&
          'The token limit is not counted: add the input tokens of a typical request.',
        target.tpm === null &&
          inputTokens !== undefined &&
          'The config gives no tpm, so the size of a request changes nothing.',
      ),
    ],
  };
}

export const HISTORY_DAYS = 30;
const MOST_OUTAGES = 15;

export function historyMessage(target: Target, outages: Outage[], zone: string): Message {
  if (outages.length === 0)
    return say(`${code(target.id)} has had no incident in ${HISTORY_DAYS} days, as far as its probes could tell.`);
  const lines = outages
    .toSorted((a, b) => b.from - a.from)
    .slice(0, MOST_OUTAGES)
    .map(
      ({ cause, from, until, share }) =>
        `${when(from, zone)}: ${WORDING[cause].name}, ${until === null ? '*still open*' : duration(until - from)}${share < 0.95 ? `, refusing about ${roughShare(share)} of requests` : ''}`,
    );
  const title = `${code(target.id)}: ${counted(outages.length, 'outage')} in ${HISTORY_DAYS} days`;
  return say(
    title,
    ...bullets(lines),
    outages.length > MOST_OUTAGES && 'Older ones are in `quota-canary export incidents`.',
  );
}

export interface SupportCase {
  target: Target;
  url: string;
  curl: string;
  /** Newest first. */
  refusals: { at: number; status: number | null; requestId: string | null; error: string | null }[];
}

/** What Google's support asks for, in UTC and ready to paste. */
export function evidenceMessage({ target, url, curl, refusals }: SupportCase): Message {
  const [latest] = refusals;
  const facts = [
    `Project: ${target.cloudProject ?? `${target.project} (our name for it; add its Google Cloud project ID)`}`,
    `Model: ${target.model}${target.location ? `, on Vertex AI in ${target.location}` : ''}`,
    `Endpoint: ${url}`,
    ...(latest ? ['Failed requests (times in UTC):'] : ['No failed request is among the recent records.']),
    ...refusals.map(
      ({ at, status, requestId }) =>
        `  ${iso(at)}  ${status === null ? 'no reply' : `HTTP ${status}`}  request id: ${requestId ?? 'none given'}`,
    ),
  ];
  // Escaping can make text five times longer, and a section holds 3,000 characters.
  const body = latest?.error && clip(latest.error, /[<>&]/.test(latest.error) ? 550 : 2000);
  return {
    text: `Evidence for ${inert(target.id)}`,
    blocks: [
      ...section(`*Evidence for* ${code(target.id)}`, codeBlock(facts.join('\n'))),
      ...(body ? section('*The latest reply*, with keys removed', codeBlock(body)) : []),
      ...section('*To repeat the probe*, which spends one request', codeBlock(curl)),
    ],
  };
}

export function muteMessage(subject: string, { by, until, reason }: Mute, zone: string): Message {
  return say(
    `🔕 ${code(subject)} is muted by ${mention(by)} until ${when(until, zone)}${reason ? `: ${code(reason)}` : '.'}`,
    'Probing and recording go on. Whatever is still failing when the mute ends will be announced.',
  );
}
