import { counted, listed, number, sentences } from '../../common/words.ts';
import type { Cause } from '../../detection/causes.ts';
import { familyOf } from '../../detection/causes.ts';
import type { Explained } from '../../detection/diagnosis.ts';
import { callsForPerson } from '../../detection/diagnosis.ts';
import { hasRamp, planRamp } from '../../incidents/ramp.ts';
import { WORDING } from '../../notifications/messages/causes.ts';
import {
  adviceFor,
  limitLine,
  outlook,
  quotedReply,
  shortened,
  speakerOf,
  titleOf,
} from '../../notifications/messages/diagnosis.ts';
import { dailyNote, rampPlan } from '../../notifications/messages/ramp.ts';
import type { LogVerdict } from '../../providers/replies/log.ts';
import { type Block, bullets, context, header, type Message, say, section } from '../../slack/blocks.ts';
import { code } from '../../slack/text.ts';
import type { Target } from '../../targets/fleet.ts';
import { isOwnMistake } from '../../usage/traffic.ts';

function caveat({ cause, basis, reply }: Explained): string | false {
  if (cause === 'no_quota' && reply.dailyZero)
    return 'If this model worked earlier today, this is a spent daily quota instead, and clears at midnight Pacific time.';
  if (cause === 'permission' && isOwnMistake(reply))
    return 'It is about a file or cache, which may only have expired or belong to another project.';
  if (cause === 'unknown_429')
    return 'Try once at the start of a minute: a pass points to a short-term limit, a refusal to a daily one.';
  if (familyOf(cause) === 'overload') return 'One such reply does not show that the model is down.';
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
  const plan = ramp && hasRamp(cause) && !callsForPerson(diagnosis) && planRamp(ramp.target, diagnosis, ramp.relapses);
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
export function explanation(verdict: LogVerdict | undefined, zone: string, now: number): Message {
  if (!verdict)
    return say('No Gemini error was found in that text. Paste the whole error, with its status and details.');
  const { cause, basis } = verdict;
  if (cause === 'ok') return say('🟢 That is a success: the request passed every quota, even if it returned no text.');
  const explained = { cause, basis, reply: { ...verdict, at: now } };
  const title = titleOf({ ...explained, basis: 'stated' });
  const others = (Object.entries(verdict.others) as [Cause, number][]).map(
    ([other, count]) => `${number(count)} × ${WORDING[other].name}`,
  );
  return {
    text: title,
    blocks: [
      ...header(`🔴 ${title}`),
      ...section(
        cause !== 'unreachable' && verdict.message && `${speakerOf(verdict)} said: ${code(shortened(verdict.message))}`,
      ),
      ...diagnosisBlocks(explained, zone),
      ...section(
        others.length > 0 &&
          `*Also in the log:* ${listed(others, 10)}. The error above is the one that decides when calls can pass again.`,
        verdict.foreign > 0 &&
          `${counted(verdict.foreign, 'error')} that ${verdict.foreign === 1 ? 'does' : 'do'} not seem to be Gemini’s ${verdict.foreign === 1 ? 'was' : 'were'} left out.`,
      ),
      ...context('Times assume that the error has just happened.', quotedReply({ ...verdict, message: '' })),
    ],
  };
}
