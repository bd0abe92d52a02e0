import { needsPerson } from '../../detection/causes.ts';
import { failingSince } from '../../incidents/incident.ts';
import { STEP_SHARES } from '../../incidents/ramp.ts';
import { type Message, say, sentences } from '../../slack/blocks.ts';
import { code, duration, mention } from '../../slack/text.ts';
import type { News } from '../notification.ts';
import { basisLine, diagnosisOf, expectation, lasted, rampOf, titleOf } from './alert.ts';
import { WORDING } from './causes.ts';
import { adviceLines } from './diagnosis.ts';
import { stepRate } from './ramp.ts';
import { type IncidentView, reachLine, subjectOf } from './subject.ts';

function recovery(view: IncidentView): string {
  const { incident, scope } = view;
  const subject = code(subjectOf(scope));
  const time = lasted(incident);
  if (incident.removed)
    return `⚪ ${subject} was removed from the config after failing for ${time}. Whether it recovered is not known.`;
  if (incident.cause === 'unreachable') return `🟢 The monitor can see ${subject} again, after ${time}.`;
  const proof = incident.freeSaw ? 'The key and the model’s name are accepted again.' : 'Small requests pass again.';
  return `🟢 ${subject} recovered after ${time} (${WORDING[incident.cause].name}). ${proof} Start step 1: ${stepRate(rampOf(view), 0)}.`;
}

function linesFor(view: IncidentView, news: News): (string | undefined)[] {
  const { incident, scope, audience, now } = view;
  const subject = code(subjectOf(scope));
  const mentions = audience.mentions.slice(0, 20).map(mention).join(' ');
  const expected = `*Expected back:* ${expectation(view)}`;
  const stillFailing = `${subject} is still failing after ${duration(now - failingSince(incident))}: ${WORDING[incident.cause].name}.`;
  const other = 'other' in news && news.other ? WORDING[news.other].name : 'another fault';
  switch (news.kind) {
    case 'recovered':
      return [recovery(view)];
    case 'relapse': {
      const ceiling = `Pause the ramp; its ceiling is now ${stepRate(rampOf(view), STEP_SHARES.length - 1)}.`;
      return [
        sentences(
          mentions,
          `🔴 ${subject} is failing again: ${WORDING[incident.cause].name}.`,
          incident.cause !== 'unreachable' && ceiling,
        ),
        expected,
      ];
    }
    case 'cause': {
      const revision =
        news.other === 'unknown_429'
          ? `More is now known of ${subject}:`
          : `Correction for ${subject}, first called “${other}”:`;
      const change = incident.reason ? revision : `The cause for ${subject} has changed from “${other}”:`;
      const lines = [
        sentences(incident.endedAt === null && mentions, change, `*${titleOf(incident)}*.`),
        basisLine(view),
      ];
      return incident.endedAt === null ? [...lines, expected, adviceLines(diagnosisOf(incident))[0]] : lines;
    }
    case 'missed':
      return [`The earlier reset time has passed, and ${subject} is still refused.`, expected];
    case 'overdue':
      return [`The reset is overdue: ${subject} is still refused. Checking again over the next ten minutes.`];
    case 'tomorrow':
      return [
        `The quota of ${subject} did not come back, or was spent again at once. That leaves tomorrow’s reset.`,
        expected,
      ];
    case 'longer':
      return [`${stillFailing} That is longer than the estimate from past incidents.`];
    case 'masked':
      return [
        `Requests now meet “${other}” first, which has its own alert. Until that clears, the monitor cannot tell whether this has.`,
      ];
    case 'spread':
      return [sentences(mentions, `The trouble with ${subject} now reaches your projects.`, reachLine(view))];
    case 'cleared':
      return [`🟢 Small requests of this channel’s projects pass again. ${subject} is still failing in others.`];
    case 'unmuted':
      return [sentences(mentions, `The mute has ended, and ${stillFailing}`), expected];
    case 'reminder':
      return [
        sentences(
          mentions,
          `Reminder: ${stillFailing}`,
          needsPerson(incident.cause) && 'Waiting will not mend it.',
          'Acknowledge the alert to stop reminders.',
        ),
      ];
  }
}

/** What people must notice goes in the thread, since an edit notifies nobody. */
export function replyMessage(view: IncidentView, news: News): Message {
  return say(...linesFor(view, news));
}

/** A thread under an old message is out of sight, so these show in the channel too. */
export function showsInChannel({ incident, audience }: IncidentView, { kind }: News): boolean {
  if (kind === 'reminder') return !audience.pages;
  if (kind === 'cause') return incident.endedAt === null && needsPerson(incident.cause);
  return kind === 'recovered' || kind === 'relapse' || kind === 'unmuted' || kind === 'cleared' || kind === 'spread';
}
