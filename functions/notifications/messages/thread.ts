import { unique } from '../../common/lists.ts';
import { counted, duration, listed, sentences } from '../../common/words.ts';
import { isSeenByMetadataCheck, needsPerson } from '../../detection/causes.ts';
import { isBlindness } from '../../detection/diagnosis.ts';
import { isFromMonitor } from '../../detection/observation.ts';
import { failingSince, isFiring } from '../../incidents/incident.ts';
import { hasRamp, stepAt } from '../../incidents/ramp.ts';
import { bullets, type Message, say } from '../../slack/blocks.ts';
import { code, mention } from '../../slack/text.ts';
import { kindOf } from '../../targets/fleet.ts';
import type { ThreadReply } from '../notification.ts';
import { WORDING } from './causes.ts';
import { adviceFor, causeName, titleOf } from './diagnosis.ts';
import { basisLine, expectation, lasted, rampOf } from './incident.ts';
import { pacingNote, stepRate } from './ramp.ts';
import { type IncidentView, patternLine, subjectOf } from './subject.ts';

function recovery(view: IncidentView): string {
  const { incident, now } = view;
  const { cause, reply } = incident.diagnosis;
  const subject = code(subjectOf(incident.scope));
  const time = lasted(incident);
  if (incident.ending === 'removed')
    return `⚪ ${subject} was removed from the config after failing for ${time}. Whether it recovered is not known.`;
  if (cause === 'unreachable') return `🟢 The monitor can see ${subject} again, after ${time}.`;
  const proof = isSeenByMetadataCheck(cause)
    ? 'The key and the model’s name are accepted again.'
    : isFromMonitor(reply)
      ? 'Small requests pass again.'
      : 'Requests pass again.';
  const step = stepAt(incident.clearedAt ?? now, now);
  const plan = rampOf(view);
  const pace = plan.isFlat
    ? `Send at most ${stepRate(plan)}.`
    : step !== undefined && `${step === 0 ? 'Restart at' : 'The ramp is now at'} ${stepRate(plan, step)}.`;
  const ramp = !isBlindness(incident.diagnosis) && pace;
  const relapses = incident.relapses > 0 ? `, with ${counted(incident.relapses, 'relapse')}` : '';
  return sentences(
    `🟢 ${subject} recovered after ${time} (${causeName(incident.diagnosis)}${relapses}).`,
    proof,
    ramp,
    ramp && pacingNote(view.clients),
  );
}

/** In an incident that several teams share, a channel's own projects may have joined long after it began. */
function failingHereSince({ incident, audience }: IncidentView): number {
  const own = incident.outages.find(({ target, until }) => target === audience.failing[0]?.id && until === null);
  return own && kindOf(incident.scope) === 'model' ? own.from : failingSince(incident);
}

function linesFor(view: IncidentView, about: ThreadReply): (string | undefined)[] {
  const { incident, audience, now } = view;
  const { scope, diagnosis } = incident;
  const subject = code(subjectOf(scope));
  const mentions = audience.mentions.slice(0, 20).map(mention).join(' ');
  const expected = `*Expected back:* ${expectation(view)}`;
  const stillFailing = `${subject} is still failing after ${duration(now - failingHereSince(view))}: ${causeName(diagnosis)}.`;
  const other = 'other' in about && about.other ? WORDING[about.other].name : 'another fault';
  switch (about.kind) {
    case 'recovered':
      return [recovery(view)];
    case 'relapse': {
      const ceiling = `Pause the ramp, and next time stop at ${stepRate(rampOf(view))}.`;
      return [
        sentences(
          mentions,
          `🔴 ${subject} is failing again: ${causeName(diagnosis)}.`,
          hasRamp(diagnosis.cause) && ceiling,
        ),
        patternLine(incident),
        expected,
      ];
    }
    case 'cause': {
      const revision =
        about.other === 'unknown_429' ? `Update on ${subject}:` : `Correction for ${subject}, first called “${other}”:`;
      const change = diagnosis.inference ? revision : `The cause for ${subject} has changed from “${other}”:`;
      const lines = [sentences(isFiring(incident) && mentions, change, `*${titleOf(diagnosis)}*.`), basisLine(view)];
      return isFiring(incident) ? [...lines, expected, ...bullets(adviceFor(diagnosis).slice(0, 1))] : lines;
    }
    case 'missed':
      return [`The earlier reset time has passed, but ${subject} is still refused.`, expected];
    case 'overdue':
      return [`The reset is overdue: ${subject} is still refused. Checking again over the next ten minutes.`];
    case 'tomorrow':
      return [
        `The quota of ${subject} did not come back, or was spent again at once. The next reset is tomorrow’s.`,
        expected,
      ];
    case 'longer':
      return [`${stillFailing} That is longer than the estimate from past incidents.`];
    case 'total':
      return [
        sentences(mentions, `🔴 It has got worse: ${subject} now refuses every request (${causeName(diagnosis)}).`),
        expected,
      ];
    case 'masked':
      return [
        `Requests to ${subject} now fail for another reason (${other}), which has its own alert. Until that clears, the monitor cannot tell whether this fault (${causeName(diagnosis)}) is over.`,
      ];
    case 'spread':
      return [
        sentences(
          mentions,
          `🔴 *${titleOf(diagnosis)}:* ${subject} is now failing in ${listed(unique(audience.failing.map(({ project }) => code(project))))}.`,
        ),
        expected,
      ];
    case 'cleared':
      return [`🟢 Small requests of this channel’s projects pass again. ${subject} is still failing in others.`];
    case 'unmuted':
      return [sentences(mentions, `The mute has ended, and ${stillFailing}`), expected];
    case 'reminder':
      return [
        sentences(
          mentions,
          `Reminder: ${stillFailing}`,
          needsPerson(diagnosis.cause) && 'It will not clear by itself.',
          'Acknowledge the alert to stop reminders.',
        ),
      ];
  }
}

/** What people must notice goes in the thread, since an edit notifies nobody. */
export function replyMessage(view: IncidentView, about: ThreadReply): Message {
  return say(...linesFor(view, about));
}

/** A thread under an old message is out of sight, so these show in the channel too. */
export function showsInChannel({ incident, audience }: IncidentView, { kind }: ThreadReply): boolean {
  if (kind === 'reminder') return !audience.pages;
  if (kind === 'cause') return isFiring(incident) && needsPerson(incident.diagnosis.cause);
  return ['recovered', 'relapse', 'total', 'unmuted', 'cleared', 'spread'].includes(kind);
}

/** For the thread of a warning, which has now become the alert. */
export function ranOutReply(view: IncidentView): Message {
  const { incident, audience } = view;
  return say(
    sentences(
      ...audience.mentions.map(mention),
      `🔴 *${titleOf(incident.diagnosis)}:* ${code(subjectOf(incident.scope))}.`,
    ),
    `*Expected back:* ${expectation(view)}`,
    ...bullets(adviceFor(incident.diagnosis).slice(0, 1)),
  );
}
