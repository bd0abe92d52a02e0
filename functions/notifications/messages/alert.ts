import { sum } from '../../common/numbers.ts';
import { familyOf, isAboutCaller, needsPerson } from '../../detection/causes.ts';
import { failingSince, lastSpan } from '../../incidents/incident.ts';
import type { Incident } from '../../incidents/model.ts';
import { planRamp, type Ramp, STEP_MS, STEP_SHARES, stepAt } from '../../incidents/ramp.ts';
import { type Block, buttons, context, header, type Message, section, sentences } from '../../slack/blocks.ts';
import { ago, capitalised, code, counted, duration, inert, listed, mention, number, when } from '../../slack/text.ts';
import { isLimitKind } from '../../targets/limits.ts';
import { WORDING } from './causes.ts';
import { adviceLines, type Diagnosis, limitLine, outlook, quotedReply } from './diagnosis.ts';
import { dailyNote, rampPlan, stepRate, stepsOf } from './ramp.ts';
import { type IncidentView, REASONS, reachLine, subjectOf } from './subject.ts';

export function diagnosisOf({ cause, basis, fault, resets }: Incident): Diagnosis {
  return { cause, basis, reply: fault, resets };
}

export function lasted(incident: Incident): string {
  return sentences(incident.endUnseen && 'at most', duration((lastSpan(incident).until ?? 0) - failingSince(incident)));
}

export function titleOf({ cause, reason, basis }: Incident): string {
  if (cause === 'unreachable') return 'The monitor cannot see Gemini';
  if (reason === 'fresh_minutes') return 'Refused with 429, possibly the daily quota';
  return sentences(WORDING[cause].title, basis === 'inferred' && '(inferred)');
}

/** One ramp for the incident: in rates where its targets agree on them, and otherwise in shares. */
export function rampOf({ incident, targets }: IncidentView): Ramp {
  const unknown = { rpd: 'unknown', rpm: null, tpm: null, inputTokens: null } as const;
  const [first, ...others] = targets.map((target) => planRamp(target, incident.cause, incident.relapses));
  const agree =
    targets.length === lastSpan(incident).targets.length &&
    others.every((other) => JSON.stringify(other) === JSON.stringify(first));
  return first && agree ? first : planRamp(unknown, incident.cause, incident.relapses);
}

function rampFootnote(view: IncidentView, ramp: Ramp): string {
  const several = lastSpan(view.incident).targets.length > 1;
  if (!several) return dailyNote(ramp);
  if (ramp.dayPace !== null) return `For each target. ${dailyNote(ramp)}`;
  return '`/quota ramp TARGET` gives each target’s rates, and how long its daily quota lasts.';
}

export function expectation(view: IncidentView): string {
  const { incident, fleet } = view;
  const usual = incident.usualMs?.map(duration);
  return sentences(
    outlook(diagnosisOf(incident), fleet.config.timezone),
    usual && `An estimate from past incidents: most lasted ${usual[0]} to ${usual[1]}.`,
  );
}

export function basisLine({ incident, fleet }: IncidentView): string | undefined {
  const { reason, basis, cause, fault } = incident;
  if (reason) return `*${basis === 'inferred' ? 'Inferred' : 'Not confirmed'}:* ${REASONS[reason]}.`;
  if (basis === 'inferred') return '*Inferred:* the reply names no window, but asks for a wait of hours.';
  const limit = limitLine(diagnosisOf(incident));
  const configured = isLimitKind(cause) ? fleet.target(fault.target)?.[cause] : null;
  const differs = typeof configured === 'number' && fault.limit !== null && fault.limit !== configured;
  const isInUse = differs && (fault.limit ?? 0) < configured && !(cause === 'rpd' && fault.source === 'app');
  const correction =
    differs &&
    `The config says ${number(configured)}; ${isInUse ? 'the lower figure is in use until you correct it' : 'correct it if this is the project’s limit'}.`;
  return limit && sentences(`*Limit:* ${limit}`, correction);
}

function callerNote({ incident, targets }: IncidentView): string | false {
  const { cause, fault } = incident;
  if (cause === 'bad_request')
    return '• It is the monitor’s probe that was rejected: check `api` and `baseUrl` in its config.';
  if (!isAboutCaller(cause)) return false;
  if (fault.source === 'app') return '• It was an application’s key and address that were refused; others may work.';
  const variable = targets[0] ? ` (${code(targets[0].keyNames.join(' or '))})` : '';
  return `• It is the monitor’s own key${variable} and address that were refused; others may work.`;
}

function fallbackLines({ fallbacks, fleet }: IncidentView): string[] {
  return fallbacks.map(({ target, passedAt }) => {
    const name = code(`${target.project}/${target.fallback}`);
    if (passedAt === null) return `• The fallback ${name} has no recent passing probe, so it is not recommended.`;
    return `• Fall back to ${name}, which passed a probe ${ago(passedAt, fleet.config.timezone)}. That does not verify it for your task.`;
  });
}

function footer({ incident, audience, fleet }: IncidentView): Block[] {
  const zone = fleet.config.timezone;
  const { fault, spans } = incident;
  const acknowledged = incident.deliveries[audience.channel]?.acknowledged;
  const witness = { probe: 'A probe', free: 'A free key and model check', app: 'An application' }[fault.source];
  const earlier = spans
    .slice(0, -1)
    .map(({ cause, from, until }) => `${WORDING[cause].name} for ${duration((until ?? from) - from)}`);
  const { mute } = audience;
  return [
    ...context(`${witness} saw this ${when(fault.at, zone)}: ${quotedReply(fault)}`),
    ...context(
      earlier.length > 0 && `Before this: ${listed(earlier.toReversed(), 3)}.`,
      acknowledged && `Acknowledged by ${mention(acknowledged.by)} ${when(acknowledged.at, zone)}.`,
      mute &&
        `Muted by ${mention(mute.by)} until ${when(mute.until, zone)}${mute.reason ? `: ${code(mute.reason)}` : '.'}`,
    ),
  ];
}

function failing(view: IncidentView): Message {
  const { incident, scope, audience, fleet } = view;
  const { cause, relapses } = incident;
  const since = when(failingSince(incident), fleet.config.timezone);
  const mentions = audience.mentions.slice(0, 20).map(mention).join(' ');
  const ramp = rampOf(view);
  const value = `${audience.channel} ${scope}`;
  const hasRamp = !needsPerson(cause) && cause !== 'unreachable';
  const title = `${titleOf(incident)}: ${subjectOf(scope)}`;
  const verb =
    cause === 'unreachable'
      ? 'has given the monitor no reply'
      : `has been ${familyOf(cause) === 'burst' ? 'failing' : 'refusing requests'}`;
  return {
    text: sentences(mentions, `${inert(title)}.`, `Expected back: ${expectation(view).replaceAll('*', '')}`),
    blocks: [
      ...header(`${needsPerson(cause) ? '🚨' : '🔴'} ${title}`),
      ...section(
        sentences(
          mentions,
          `${code(subjectOf(scope))} ${verb} since ${since}.`,
          reachLine(view),
          incident.fault.source === 'app' && 'An application reported it.',
        ),
        incident.sparse &&
          '*Unconfirmed:* these probes were far apart, since the budget is too small to follow one up.',
        `*Expected back:* ${expectation(view)}`,
        basisLine(view),
      ),
      ...section('*What to do*', ...adviceLines(diagnosisOf(incident)), callerNote(view), ...fallbackLines(view)),
      ...(hasRamp
        ? section(
            relapses > 0 ? '*Ramp, paused by a relapse and lowered*' : '*Ramp*',
            rampPlan(ramp),
            rampFootnote(view, ramp),
          )
        : []),
      ...buttons(
        { id: 'check', label: 'Check now', value },
        !incident.deliveries[audience.channel]?.acknowledged && { id: 'acknowledge', label: 'Acknowledge', value },
        { id: 'mute', label: 'Mute for 2 hours', value },
      ),
      ...footer(view),
    ],
  };
}

function rampProgress(view: IncidentView, endedAt: number): Block[] {
  const { incident, now, fleet, suspected } = view;
  const ramp = rampOf(view);
  const step = stepAt(endedAt, now);
  const last = STEP_SHARES.length - 1;
  if (step === undefined) {
    const held = incident.passedAtCeiling && !suspected;
    const verdict = held
      ? '*Ramp held.* No relapse, and requests still passed at its end.'
      : '*Ramp over.* No relapse was confirmed, and no probe has yet shown that it held.';
    return section(
      sentences(verdict, familyOf(incident.cause) === 'minute' && `Stay under ${stepRate(ramp, last)}.`),
      rampFootnote(view, ramp),
    );
  }
  const until = when(endedAt + (step + 1) * STEP_MS, fleet.config.timezone);
  return section(
    `*Ramp, step ${step + 1} of ${last + 1}: ${stepRate(ramp, step)}* until ${until}`,
    stepsOf(ramp, step),
    rampFootnote(view, ramp),
  );
}

function ended(view: IncidentView, endedAt: number): Message {
  const { incident, scope, fleet } = view;
  const zone = fleet.config.timezone;
  const subject = subjectOf(scope);
  const span = `${capitalised(WORDING[incident.cause].name)}, from ${when(failingSince(incident), zone)} to ${when(lastSpan(incident).until ?? endedAt, zone)}.`;
  if (incident.removed) {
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
  const totalMs = sum(incident.spans.map(({ from, until }) => (until ?? from) - from));
  return {
    text: `${inert(title)} (${WORDING[incident.cause].name}).`,
    blocks: [
      ...header(`🟢 ${title}`),
      ...section(
        sentences(span, reachLine(view)?.replace('It covers', 'It covered')),
        incident.relapses > 0 && `With ${counted(incident.relapses, 'relapse')}, ${duration(totalMs)} in all.`,
        basisLine(view),
      ),
      ...(incident.cause === 'unreachable' ? [] : rampProgress(view, endedAt)),
      ...footer(view),
    ],
  };
}

/** The incident's one message, as it stands now. */
export function alertMessage(view: IncidentView): Message {
  const { endedAt } = view.incident;
  return endedAt === null ? failing(view) : ended(view, endedAt);
}
