import { sentences } from '../../common/words.ts';
import { familyOf, isAboutCaller } from '../../detection/causes.ts';
import { callsForPerson } from '../../detection/diagnosis.ts';
import { failingSince } from '../../incidents/incident.ts';
import { hasRamp } from '../../incidents/ramp.ts';
import { isMissingKey } from '../../providers/replies/classify.ts';
import { signsIn } from '../../providers/request.ts';
import {
  type Block,
  bullets,
  buttons,
  context,
  followedBy,
  header,
  type Message,
  section,
} from '../../slack/blocks.ts';
import { ago, code, inert, mention, when } from '../../slack/text.ts';
import { isSpent } from '../../usage/usage.ts';
import { WORDING } from './causes.ts';
import { adviceFor, titleOf } from './diagnosis.ts';
import { basisLine, expectation, footer, rampFootnote, rampOf } from './incident.ts';
import { linkBlocks, linksFor } from './links.ts';
import { pacingNote, rampPlan } from './ramp.ts';
import { ended, holding } from './recovery.ts';
import { type IncidentView, patternLine, reachLine, subjectOf } from './subject.ts';
import { peakLine, sourceLine, usedLine, usersLines } from './usage.ts';

function callerNote({ incident, targets }: IncidentView): string | false {
  const { cause, reply } = incident.diagnosis;
  if (cause === 'bad_request')
    return '• It is the monitor’s own probe that was rejected, so your calls may be fine. Check `api` and `baseUrl` in its config.';
  if (!isAboutCaller(cause) || isMissingKey(reply) || reply.reason === 'sign_in') return false;
  if (reply.source === 'application')
    return '• It was an application’s key and address that were refused; others may work.';
  if (targets[0] && signsIn(targets[0]))
    return '• It is the monitor’s own credentials that were refused; others may work.';
  const variable = targets[0] ? ` (${code(targets[0].keyNames.join(' or '))})` : '';
  return `• It is the monitor’s own key${variable} and address that were refused; others may work.`;
}

function fallbackLines({ fallbacks, fleet }: IncidentView): string[] {
  return fallbacks.map(({ id, location, passedAt, failsWith }) => {
    if (location && passedAt !== null && !failsWith)
      return `• The location ${code(location)} works: ${code(id)} passed a probe ${ago(passedAt, fleet.config.timezone)}. Send traffic there, if your data may go there.`;
    if (failsWith)
      return `• The fallback ${code(id)} is failing too (${WORDING[failsWith].name}), so it is not recommended.`;
    if (passedAt === null) return `• The fallback ${code(id)} has no recent passing probe, so it is not recommended.`;
    return `• Fall back to ${code(id)}, which passed a probe ${ago(passedAt, fleet.config.timezone)}. Check that it suits your task.`;
  });
}

function usageBlocks({ quotas, fleet, now }: IncidentView): Block[] {
  const zone = fleet.config.timezone;
  return quotas.flatMap((quota) => {
    const { usage } = quota;
    // Beside a spent quota, a small count of reported calls would only cast doubt on the alert.
    const isMisleading = quota.isRefused && usage?.source === 'applications' && !isSpent(usage);
    if (!usage || usage.requests === 0 || isMisleading) return [];
    // Once the quota is gone the figures stand still, and their time would only cause edits.
    const source = !(isSpent(usage) && usage.source === 'google') && sourceLine(quota, zone, now);
    return [...section(`*Usage:* ${usedLine(usage)}`, peakLine(quota), ...usersLines(quota, zone)), ...context(source)];
  });
}

function failing(view: IncidentView): Message {
  const { incident, audience, delivery, fleet } = view;
  const { scope, diagnosis, relapses } = incident;
  const { cause } = diagnosis;
  const since = when(failingSince(incident), fleet.config.timezone);
  const mentions = audience.mentions.slice(0, 20).map(mention).join(' ');
  const ramp = rampOf(view);
  const value = `${audience.channel} ${scope}`;

  const title = `${titleOf(diagnosis)}: ${subjectOf(scope)}`;
  const verb =
    isMissingKey(diagnosis.reply) || diagnosis.reply.reason === 'sign_in'
      ? 'has gone unwatched'
      : cause === 'unreachable'
        ? 'has given the monitor no reply'
        : `has been ${familyOf(cause) === 'overload' ? 'failing' : 'refusing requests'}`;
  return {
    text: sentences(mentions, `${inert(title)}.`, `Expected back: ${expectation(view).replaceAll('*', '')}`),
    blocks: [
      ...header(`${callsForPerson(diagnosis) ? '🚨' : '🔴'} ${title}`),
      ...section(
        sentences(
          mentions,
          `${code(subjectOf(scope))} ${verb} since ${since}.`,
          reachLine(view),
          diagnosis.reply.source === 'application' && 'An application reported it.',
        ),
        patternLine(incident),
        incident.sparse &&
          '*Unconfirmed:* the failed probes were far apart, because the probe budget is too small to repeat one quickly.',
        `*Expected back:* ${expectation(view)}`,
        basisLine(view),
      ),
      ...usageBlocks(view),
      ...section('*What to do*', ...bullets(adviceFor(diagnosis)), callerNote(view), ...fallbackLines(view)),
      ...(hasRamp(cause) && !callsForPerson(diagnosis)
        ? section(
            relapses > 0 ? '*Ramp, lowered because the fault came back*' : '*Ramp*',
            rampPlan(ramp),
            rampFootnote(view, ramp),
            pacingNote(view.clients),
          )
        : []),
      ...buttons(
        { id: 'check', label: 'Check now', value },
        !delivery?.acknowledged && { id: 'acknowledge', label: 'Acknowledge', value },
        { id: 'mute', label: 'Mute for 2 hours', value },
      ),
      ...footer(view),
    ],
  };
}

/** The incident's one message, as it stands now. */
export function alertMessage(view: IncidentView): Message {
  const { clearedAt, endedAt } = view.incident;
  const message = clearedAt === null ? failing(view) : (endedAt === null ? holding : ended)(view, clearedAt);
  return followedBy(message, linkBlocks(linksFor(view.fleet.config, view.audience.targets)));
}
