import { secondOfMinute } from '../../common/time.ts';
import { duration, number, percent, sentences } from '../../common/words.ts';
import { familyOf } from '../../detection/causes.ts';
import { LATE_FROM_SECOND } from '../../detection/proof.ts';
import { WORDING } from '../../notifications/messages/causes.ts';
import { quotedReply, titleOf } from '../../notifications/messages/diagnosis.ts';
import { providerOf } from '../../providers/provider.ts';
import type { Verdict } from '../../providers/replies/classify.ts';
import { signsIn } from '../../providers/request.ts';
import { type Block, buttons, context, type Message, section } from '../../slack/blocks.ts';
import { code, inert } from '../../slack/text.ts';
import type { Target } from '../../targets/fleet.ts';
import { headerVariables } from '../../targets/fleet.ts';
import type { TargetStatus } from '../../targets/status.ts';
import { diagnosisBlocks } from './explanation.ts';
import { statusLine } from './status.ts';

export type Checked = Verdict & { at: number; status: number | null };

/** What one probe met. */
export function checkedBlocks(target: Target, reply: Checked, zone: string): Block[] {
  const { cause, basis } = reply;
  const wasEarly =
    secondOfMinute(reply.at) < LATE_FROM_SECOND &&
    'It went early in a minute, so a per-minute limit may still be hit later in it.';
  if (cause === 'ok') return section(sentences(`🟢 ${code(target.id)}: a small request passed.`, wasEarly));
  const isLone = familyOf(cause) === 'overload' || cause === 'unreachable';
  return [
    ...section(`${isLone ? '🟠' : '🔴'} ${code(target.id)}: *${titleOf({ cause, basis, reply })}*`),
    ...diagnosisBlocks({ cause, basis, reply }, zone, isLone ? undefined : { target, relapses: 0 }),
    ...context(quotedReply(reply)),
  ];
}

export function metadataOnlyNote(target: Target): string {
  return `${code(target.id)} is not probed, as its requests cost too much. Only its key and name are checked, which says nothing of its quota.`;
}

export interface CheckResult {
  status: TargetStatus;
  /** The latest probe, whether this check sent it or not. */
  reply: Checked | null;
  how: 'sent' | 'reused' | 'spent' | 'capped' | 'metadata' | 'no_key' | 'busy';
}

function spendOffer({ target, budget, probesLeft }: TargetStatus): Block[] {
  const cost =
    typeof target.rpd === 'number'
      ? `1 of the project’s ${number(target.rpd)} requests a day to this model (${percent(1 / target.rpd, 2)})`
      : 'one request of the project’s daily quota';
  return [
    ...section(
      `Today’s probe budget of ${number(budget)} is spent${probesLeft > 0 ? ', but for what routine probes need' : ''}. A check now would cost ${cost}.`,
    ),
    ...buttons({ id: 'spend', label: 'Spend one request anyway', value: target.id }),
  ];
}

function resultBlocks({ status, reply, how }: CheckResult, zone: string, now: number): Block[] {
  const { target, incident, condition } = status;
  const isCurrent = reply !== null && (how === 'sent' || how === 'reused');
  const note = {
    sent: 'Probed just now.',
    reused: `From a probe ${duration(now - (reply?.at ?? now))} ago.`,
    spent: 'Not probed now.',
    capped: 'Not probed now, to leave this minute’s quota to your traffic. Ask again in a minute.',
    metadata: metadataOnlyNote(target),
    no_key: `Not probed: ${signsIn(target) ? 'the monitor cannot sign in to Google' : `${code([...target.keyNames, ...headerVariables(target)].join(' or '))} is not set`}.`,
    busy: 'A probe is still waiting for Gemini’s reply. Ask again in a minute.',
  }[how];
  const footer = [
    ...context(
      note,
      target.probe && `${number(status.probesLeft)} of ${number(status.budget)} probes left today.`,
      how === 'sent' &&
        status.probesLeft === 0 &&
        `Until ${providerOf(target).resetName}, only the key and the model’s name are checked.`,
    ),
    ...(how === 'spent' ? spendOffer(status) : []),
  ];
  if (condition === 'failing' && incident) {
    const passed =
      isCurrent && reply.cause === 'ok' && 'This small request passed, but that alone does not end the incident.';
    const head = section(sentences(`🔴 ${code(target.id)}: *${titleOf(incident.diagnosis)}*.`, passed));
    return [...head, ...diagnosisBlocks(incident.diagnosis, zone, { target, relapses: incident.relapses }), ...footer];
  }
  const isSettled = !isCurrent || condition === 'ramping';
  return [...(isSettled ? section(statusLine(status, zone, now)) : checkedBlocks(target, reply, zone)), ...footer];
}

/** Slack takes 50 blocks, so only the first few failures are told in full. */
const MOST_IN_FULL = 3;

export function checkMessage(results: CheckResult[], zone: string, now: number): Message {
  const troubled = results.filter(({ status }) => status.cause !== null).slice(0, MOST_IN_FULL);
  const blocks = results.flatMap((result) => {
    if (results.length === 1 || troubled.includes(result)) return resultBlocks(result, zone, now);
    return [
      ...section(statusLine(result.status, zone, now)),
      ...(result.how === 'spent' ? spendOffer(result.status) : []),
    ];
  });
  const summary = results.map(
    ({ status }) => `${inert(status.target.id)}: ${status.cause ? WORDING[status.cause].name : status.condition}`,
  );
  return { text: summary.join('; '), blocks };
}
