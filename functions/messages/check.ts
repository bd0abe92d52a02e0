import { familyOf } from '../core/causes.ts';
import type { Target } from '../core/fleet.ts';
import type { Verdict } from '../core/reply/classify.ts';
import type { Standing } from '../core/standing.ts';
import { secondOfMinute } from '../core/time.ts';
import { LATE_FROM_SECOND } from '../core/watch/passes.ts';
import { findingOf, titleOf } from './alert.ts';
import { type Block, buttons, context, type Message, section, sentences } from './blocks.ts';
import { WORDING } from './causes.ts';
import { findingBlocks } from './finding.ts';
import { standingLine } from './status.ts';
import { code, duration, inert, number, percent } from './text.ts';
import { quotedReply } from './verdict.ts';

export type Checked = Verdict & { at: number; status: number | null };

/** What one probe met. */
export function checkedBlocks(target: Target, reply: Checked, zone: string): Block[] {
  const { cause, basis } = reply;
  const wasEarly =
    secondOfMinute(reply.at) < LATE_FROM_SECOND &&
    'It went early in a minute, so a per-minute limit may still be hit later in it.';
  if (cause === 'ok') return section(sentences(`🟢 ${code(target.id)}: a small request passed.`, wasEarly));
  const isLone = familyOf(cause) === 'burst';
  const limits =
    reply.limit && (cause === 'rpm' || cause === 'tpm' || cause === 'rpd')
      ? { ...target, [cause]: reply.limit }
      : target;
  return [
    ...section(`${isLone ? '🟠' : '🔴'} ${code(target.id)}: *${WORDING[cause].title}*`),
    ...findingBlocks({ cause, basis, reply }, zone, isLone ? undefined : { target: limits, relapses: 0 }),
    ...context(quotedReply(reply)),
  ];
}

export function freeOnlyNote(target: Target): string {
  return `${code(target.id)} is not probed, as its requests cost too much. Only its key and name are checked, which says nothing of its quota.`;
}

export interface CheckResult {
  standing: Standing;
  /** The latest probe, whether this check sent it or not. */
  reply: Checked | null;
  how: 'sent' | 'reused' | 'spent' | 'capped' | 'free' | 'no_key' | 'busy';
}

function spendOffer({ target, budget, probesLeft }: Standing): Block[] {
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

function resultBlocks({ standing, reply, how }: CheckResult, zone: string, now: number): Block[] {
  const { target, incident, condition } = standing;
  const isCurrent = reply !== null && (how === 'sent' || how === 'reused');
  const note = {
    sent: 'Probed just now.',
    reused: `From a probe ${duration(now - (reply?.at ?? now))} ago.`,
    spent: 'Not probed now.',
    capped: 'Not probed now, to leave this minute’s quota to your traffic. Ask again in a minute.',
    free: freeOnlyNote(target),
    no_key: `Not probed: ${code(target.keyNames.join(' or '))} is not set.`,
    busy: 'A probe is still waiting for Gemini’s reply. Ask again in a minute.',
  }[how];
  const footer = [
    ...context(
      note,
      target.probe && `${number(standing.probesLeft)} of ${number(standing.budget)} probes left today.`,
      how === 'sent' &&
        standing.probesLeft === 0 &&
        'Until midnight Pacific time, only the key and the model’s name are checked.',
    ),
    ...(how === 'spent' ? spendOffer(standing) : []),
  ];
  if (condition === 'failing' && incident) {
    const passed =
      isCurrent && reply.cause === 'ok' && 'This small request passed, but that alone does not end the incident.';
    const head = section(sentences(`🔴 ${code(target.id)}: *${titleOf(incident)}*.`, passed));
    return [...head, ...findingBlocks(findingOf(incident), zone, { target, relapses: incident.relapses }), ...footer];
  }
  const isSettled = !isCurrent || condition === 'ramping';
  return [...(isSettled ? section(standingLine(standing, zone, now)) : checkedBlocks(target, reply, zone)), ...footer];
}

/** Slack takes 50 blocks, so only the first few failures are told in full. */
const MOST_IN_FULL = 3;

export function checkMessage(results: CheckResult[], zone: string, now: number): Message {
  const troubled = results.filter(({ standing }) => standing.cause !== null).slice(0, MOST_IN_FULL);
  const blocks = results.flatMap((result) => {
    if (results.length === 1 || troubled.includes(result)) return resultBlocks(result, zone, now);
    return [
      ...section(standingLine(result.standing, zone, now)),
      ...(result.how === 'spent' ? spendOffer(result.standing) : []),
    ];
  });
  const summary = results.map(
    ({ standing }) =>
      `${inert(standing.target.id)}: ${standing.cause ? WORDING[standing.cause].name : standing.condition}`,
  );
  return { text: summary.join('; '), blocks };
}
