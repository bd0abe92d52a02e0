import { SECOND } from '../../common/time.ts';
import { duration, listed, number, percent, sentences } from '../../common/words.ts';
import { familyOf } from '../../detection/causes.ts';
import type { Source } from '../../detection/observation.ts';
import { isFromMonitor } from '../../detection/observation.ts';
import { failingSince, type Incident, lastSpan, latestTargetsOf } from '../../incidents/incident.ts';
import { planRamp, type Ramp } from '../../incidents/ramp.ts';
import { type Block, context } from '../../slack/blocks.ts';
import { code, mention, when } from '../../slack/text.ts';
import { isLimitKind } from '../../targets/limits.ts';
import { WORDING } from './causes.ts';
import { limitLine, outlook, quotedReply, speakerOf } from './diagnosis.ts';
import { dailyNote } from './ramp.ts';
import { type IncidentView, REASONS } from './subject.ts';

// What an incident's alert, its recovery and its thread all say of it.

export const WITNESSES: Record<Source, string> = {
  probe: 'A probe',
  metadataCheck: 'A check that spends no quota',
  application: 'An application',
  cloudMonitoring: 'Google Cloud Monitoring',
};

/** A fault that kept returning is told from its first start. */
export function beganAt(incident: Incident): number {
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
export function rampOf({ incident, targets }: Pick<IncidentView, 'incident' | 'targets'>): Ramp {
  const unknown = { rpd: 'unknown', rpm: null, tpm: null, inputTokens: null } as const;
  const [first, ...others] = targets.map((target) => planRamp(target, incident.diagnosis, incident.relapses));
  const agree =
    targets.length === latestTargetsOf(incident).length &&
    others.every((other) => JSON.stringify(other) === JSON.stringify(first));
  return first && agree ? first : planRamp(unknown, incident.diagnosis, incident.relapses);
}

export function rampFootnote(view: IncidentView, ramp: Ramp): string {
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

export function footer({ incident, audience, delivery, fleet }: IncidentView): Block[] {
  const zone = fleet.config.timezone;
  const {
    diagnosis: { reply },
    spans,
  } = incident;
  const acknowledged = delivery?.acknowledged;
  const earlier = spans
    .slice(0, -1)
    .map(({ cause, from, until }) => `${WORDING[cause].name} for ${duration((until ?? from) - from)}`);
  const { mute } = audience;
  return [
    ...context(
      `${WITNESSES[reply.source]} saw this ${when(reply.at, zone)}: ${quotedReply(reply)}`,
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
