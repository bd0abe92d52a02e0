import type { Explained } from '../../detection/diagnosis.ts';
import { hasRamp, planRamp } from '../../incidents/ramp.ts';
import { WORDING } from '../../notifications/messages/causes.ts';
import { adviceFor, limitLine, outlook, quotedReply } from '../../notifications/messages/diagnosis.ts';
import { dailyNote, rampPlan } from '../../notifications/messages/ramp.ts';
import type { Verdict } from '../../providers/replies/classify.ts';
import { type Block, bullets, context, header, type Message, say, section, sentences } from '../../slack/blocks.ts';
import type { Target } from '../../targets/fleet.ts';
import { isOwnMistake } from '../../usage/traffic.ts';

function caveat({ cause, basis, reply }: Explained): string | false {
  if (cause === 'no_quota' && reply.dailyZero)
    return 'If this model worked earlier today, this is a spent daily quota instead, and clears at midnight Pacific time.';
  if (cause === 'permission' && isOwnMistake(reply))
    return 'It is about a file or cache, which may only have expired or belong to another project.';
  if (cause === 'unknown_429')
    return 'Try once at the start of a minute: a pass points to a short-term limit, a refusal to a daily one.';
  if (cause === 'overloaded' || cause === 'server_error') return 'One such reply does not show that the model is down.';
  return (
    basis === 'inferred' && cause !== 'short_term' && 'That it is a daily limit is inferred: the reply does not say so.'
  );
}

/** Limit, wait and advice for one refusal. With a target, the ramp too. */
export function diagnosisBlocks(
  diagnosis: Explained,
  zone: string,
  ramp?: { target: Target; relapses: number },
): Block[] {
  const { cause } = diagnosis;
  const limit = limitLine(diagnosis);
  const plan = ramp && hasRamp(cause) && planRamp(ramp.target, diagnosis, ramp.relapses);
  return [
    ...section(
      limit && `*Limit:* ${limit}`,
      sentences(`*Expected back:* ${outlook(diagnosis, zone)}`, caveat(diagnosis)),
    ),
    ...section('*What to do*', ...bullets(adviceFor(diagnosis))),
    ...(plan ? section('*Ramp*', rampPlan(plan), dailyNote(plan)) : []),
  ];
}

/** `verdict` must be redacted. */
export function explanation(verdict: Verdict | undefined, zone: string, now: number): Message {
  if (!verdict)
    return say('No Gemini error was found in that text. Paste the whole error, with its status and details.');
  const { cause, basis } = verdict;
  if (cause === 'ok') return say('🟢 That is a success: the request passed every quota, even if it returned no text.');
  const { title } = WORDING[cause];
  return {
    text: title,
    blocks: [
      ...header(`🔴 ${title}`),
      ...diagnosisBlocks({ cause, basis, reply: { ...verdict, at: now } }, zone),
      ...context('Times assume that the error has just happened.', quotedReply({ ...verdict, message: '' })),
    ],
  };
}
