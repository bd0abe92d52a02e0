import { SECOND } from '../../common/time.ts';
import { familyOf, isAboutCaller } from '../../detection/causes.ts';
import { callsForPerson, isBlindness } from '../../detection/diagnosis.ts';
import { isFromMonitor } from '../../detection/observation.ts';
import { holdUntil } from '../../incidents/damping.ts';
import { failingSince, type Incident, lastSpan, latestTargetsOf, totalMs } from '../../incidents/incident.ts';
import { hasRamp, planRamp, type Ramp, STEP_SHARES, stepAt, stepEndsAt } from '../../incidents/ramp.ts';
import { isMissingKey } from '../../providers/replies/classify.ts';
import { signsIn } from '../../providers/request.ts';
import { type Block, bullets, buttons, context, header, type Message, section, sentences } from '../../slack/blocks.ts';
import {
  ago,
  capitalised,
  code,
  counted,
  duration,
  inert,
  listed,
  mention,
  number,
  percent,
  when,
} from '../../slack/text.ts';
import { isLimitKind } from '../../targets/limits.ts';
import { isSpent } from '../../usage/usage.ts';
import { WORDING } from './causes.ts';
import { adviceFor, causeName, limitLine, outlook, quotedReply, speakerOf, titleOf } from './diagnosis.ts';
import { dailyNote, pacingNote, rampPlan, stepRate, stepsOf } from './ramp.ts';
import { type IncidentView, patternLine, REASONS, reachLine, subjectOf } from './subject.ts';
import { peakLine, sourceLine, usedLine, usersLines } from './usage.ts';

/** A fault that kept returning is told from its first start. */
function beganAt(incident: Incident): number {
  return incident.relapses > 0 ? (incident.spans[0]?.from ?? 0) : failingSince(incident);
}

export function lasted(incident: Incident): string {
  return sentences(
    incident.ending === 'unseen' && 'at most',
    duration(Math.max(SECOND, (lastSpan(incident).until ?? 0) - beganAt(incident))),
    incident.relapses > 0 && 'on and off',
  );
}

/** One ramp for the incident: in rates where its targets agree on them, and otherwise in shares. */
export function rampOf({ incident, targets }: IncidentView): Ramp {
  const unknown = { rpd: 'unknown', rpm: null, tpm: null, inputTokens: null } as const;
  const [first, ...others] = targets.map((target) => planRamp(target, incident.diagnosis, incident.relapses));
  const agree =
    targets.length === latestTargetsOf(incident).length &&
    others.every((other) => JSON.stringify(other) === JSON.stringify(first));
  return first && agree ? first : planRamp(unknown, incident.diagnosis, incident.relapses);
}

function rampFootnote(view: IncidentView, ramp: Ramp): string {
  const several = latestTargetsOf(view.incident).length > 1;
  if (!several || view.targets.every(({ rpd }) => rpd === 'unlimited'))
    return dailyNote({ ...ramp, isUnlimited: ramp.isUnlimited || several });
  if (ramp.dayPace !== null) return `For each target. ${dailyNote(ramp)}`;
  return '`/quota ramp TARGET` gives each target’s rates, and how long its daily quota lasts.';
}

export function expectation(view: IncidentView): string {
  const { incident, fleet } = view;
  const usual = incident.usualMs?.map(duration);
  return sentences(
    outlook(incident.diagnosis, fleet.config.timezone),
    usual && `An estimate from past incidents: most lasted ${usual[0]} to ${usual[1]}.`,
  );
}

export function basisLine({ incident, fleet }: IncidentView): string | undefined {
  const { inference, basis, cause, reply, usedShare } = incident.diagnosis;
  if (usedShare !== undefined && inference === 'below_limits')
    return `*Inferred:* by Google’s figures you are at ${percent(Math.max(0.01, usedShare))} or less of every limit, so ${REASONS[inference]}.`;
  if (reply.source === 'cloudMonitoring' && basis === 'inferred' && reply.limit !== null)
    return `*Inferred:* traffic reached the limit of ${number(reply.limit ?? 0)} ${WORDING[cause].unit}, but Google’s figures do not say whether any request was refused, so the gate stays open.`;
  if (inference) return `*${basis === 'inferred' ? 'Inferred' : 'Not confirmed'}:* ${REASONS[inference]}.`;
  if (basis === 'inferred' && familyOf(cause) === 'daily')
    return '*Inferred:* the reply does not say which limit was hit, but asks for a wait of hours, as only a daily one does.';
  const limit = limitLine(incident.diagnosis);
  const configured = isLimitKind(cause) ? fleet.target(reply.target)?.[cause] : null;
  const differs = typeof configured === 'number' && reply.limit !== null && reply.limit !== configured;
  const isInUse =
    differs && (reply.source === 'cloudMonitoring' || ((reply.limit ?? 0) < configured && isFromMonitor(reply)));
  const correction =
    differs &&
    `The config says ${number(configured)}; ${isInUse ? `${(reply.limit ?? 0) < configured ? 'the lower' : 'Google’s'} figure is in use until you correct it` : 'correct it if this is the project’s limit'}.`;
  return limit && sentences(`*Limit:* ${limit}`, correction);
}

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

function footer({ incident, audience, delivery, fleet }: IncidentView): Block[] {
  const zone = fleet.config.timezone;
  const {
    diagnosis: { reply },
    spans,
  } = incident;
  const acknowledged = delivery?.acknowledged;
  const witness = {
    probe: 'A probe',
    metadataCheck: 'A check that spends no quota',
    application: 'An application',
    cloudMonitoring: 'Google Cloud Monitoring',
  }[reply.source];
  const earlier = spans
    .slice(0, -1)
    .map(({ cause, from, until }) => `${WORDING[cause].name} for ${duration((until ?? from) - from)}`);
  const { mute } = audience;
  return [
    ...context(
      `${witness} saw this ${when(reply.at, zone)}: ${quotedReply(reply)}`,
      reply.gateway && `${speakerOf(reply)} said that.`,
    ),
    ...context(
      earlier.length > 0 && `Before this: ${listed(earlier.toReversed(), 3)}.`,
      acknowledged && `Acknowledged by ${mention(acknowledged.by)} ${when(acknowledged.at, zone)}.`,
      mute &&
        `Muted by ${mention(mute.by)} until ${when(mute.until, zone)}${mute.reason ? `: ${code(mute.reason)}` : '.'}`,
    ),
  ];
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

function rampProgress(view: IncidentView, clearedAt: number): Block[] {
  if (isBlindness(view.incident.diagnosis)) return [];
  const { incident, now, fleet } = view;
  const ramp = rampOf(view);
  const step = stepAt(clearedAt, now);
  const last = STEP_SHARES.length - 1;
  if (ramp.isFlat)
    return section(
      `*Send at most ${stepRate(ramp)}.*`,
      'The daily quota sustains less than one request a minute.',
      pacingNote(view.clients),
    );
  if (step === undefined) {
    const held = incident.rampHeld;
    const verdict = held
      ? '*Ramp finished.* The fault did not come back, and requests still passed at the last step.'
      : '*Ramp finished.* There has been no new failure, but nothing has been checked at the full rate yet.';
    return section(
      sentences(
        verdict,
        ['minute', 'daily'].includes(familyOf(incident.diagnosis.cause)) &&
          ramp.bound?.by !== 'usual' &&
          `Stay under ${stepRate(ramp)}.`,
      ),
      rampFootnote(view, ramp),
    );
  }
  const until = when(stepEndsAt(clearedAt, now) ?? now, fleet.config.timezone);
  return section(
    `*Ramp, step ${step + 1} of ${last + 1}: ${stepRate(ramp, step)}* until ${until}`,
    stepsOf(ramp, step),
    rampFootnote(view, ramp),
    pacingNote(view.clients),
  );
}

function ended(view: IncidentView, clearedAt: number): Message {
  const { incident, fleet } = view;
  const { scope } = incident;
  const zone = fleet.config.timezone;
  const subject = subjectOf(scope);
  const span = `${capitalised(causeName(incident.diagnosis))}, from ${when(beganAt(incident), zone)} to ${when(lastSpan(incident).until ?? clearedAt, zone)}.`;
  if (incident.ending === 'removed') {
    const text = `No longer watched: ${inert(subject)}. It was removed from the config while still failing.`;
    return {
      text,
      blocks: [
        ...header(`⚪ No longer watched: ${subject}`),
        ...section(span, 'It was removed from the config, so whether it recovered is not known.'),
        ...footer(view),
      ],
    };
  }
  const title = `Recovered after ${lasted(incident)}: ${subject}`;
  return {
    text: `${inert(title)} (${causeName(incident.diagnosis)}).`,
    blocks: [
      ...header(`🟢 ${title}`),
      ...section(
        sentences(span, reachLine(view)?.replace('It covers', 'It covered')),
        incident.relapses > 0 &&
          `With ${counted(incident.relapses, 'relapse')}, ${duration(totalMs(incident))} in all.`,
        patternLine(incident),
        basisLine(view),
      ),
      ...rampProgress(view, clearedAt),
      ...footer(view),
    ],
  };
}

/** Requests pass again, but it is too soon to call that a recovery. */
function holding(view: IncidentView, clearedAt: number): Message {
  const { incident, fleet, now } = view;
  const zone = fleet.config.timezone;
  const title = `${titleOf(incident.diagnosis)}, passing for now: ${subjectOf(incident.scope)}`;
  const why = incident.relapses > 0 ? 'it has come back before' : 'a scheduled job may bring it back';
  return {
    text: `${inert(title)}.`,
    blocks: [
      ...header(`🟠 ${title}`),
      ...section(
        `Requests have passed since ${when(lastSpan(incident).until ?? clearedAt, zone)}. Because ${why}, this alert stays open until at least ${when(holdUntil(incident, clearedAt), zone)}.`,
        patternLine(incident),
        basisLine(view),
      ),
      ...section('*What to do*', ...bullets(adviceFor(incident.diagnosis))),
      ...(stepAt(clearedAt, now) === undefined ? [] : rampProgress(view, clearedAt)),
      ...footer(view),
    ],
  };
}

/** The incident's one message, as it stands now. */
export function alertMessage(view: IncidentView): Message {
  const { clearedAt, endedAt } = view.incident;
  if (clearedAt === null) return failing(view);
  return endedAt === null ? holding(view, clearedAt) : ended(view, clearedAt);
}
