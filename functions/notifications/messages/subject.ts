import { unique } from '../../common/lists.ts';
import { counted, listed, number, percent, sentences } from '../../common/words.ts';
import { type Cause, familyOf } from '../../detection/causes.ts';
import type { Inference } from '../../detection/diagnosis.ts';
import { type Incident, latestTargetsOf } from '../../incidents/incident.ts';
import { code } from '../../slack/text.ts';
import { type Fleet, kindOf, nameOf, projectOf, type Scope, type Target } from '../../targets/fleet.ts';
import type { Quota } from '../../usage/quota.ts';
import type { Audience } from '../audience.ts';
import { affectedTargets } from '../audience.ts';
import type { Delivery } from '../outbox.ts';

/** Where a failing target's traffic could go instead. */
export interface Fallback {
  id: string;
  /** Set where it is the same model in another location. */
  location: string | null;
  /** When it last passed a probe, if that was recent. */
  passedAt: number | null;
  failsWith: Cause | null;
}

/** All that an incident's messages to one channel are written from. */
export interface IncidentView {
  fleet: Fleet;
  incident: Incident;
  audience: Audience;
  delivery: Delivery | null;
  /** The targets that have met it. If they are few, each has the limits that are in force. */
  targets: Target[];
  /** Set while a limit of one target refuses requests. */
  quotas: Quota[];
  fallbacks: Fallback[];
  /** How many clients have lately asked the gates of the channel's first few targets. */
  clients: number;
  now: number;
}

export const REASONS: Record<Inference, string> = {
  passes_between:
    'the reply names no limit, but some requests pass between the refusals, which a spent daily quota would not allow',
  fresh_minutes:
    'possibly daily. The reply names no limit, and requests are refused even just after a new minute begins, when a per-minute limit would let them through',
  an_hour:
    'the reply names no limit, but requests have been refused for over an hour, even just after a new minute begins',
  cleared_at_reset:
    'the reply named no limit, but requests were refused even just after a new minute began, and passed just after a daily reset',
  passed_before_reset: 'the reply named no limit, and a request passed with no daily reset in between',
  below_limits: 'this is not your quota, unless it is the 10-minute spend limit, for which Google gives no figures',
};

export function subjectOf(scope: Scope): string {
  return kindOf(scope) === 'account' ? `billing account ${nameOf(scope)}` : nameOf(scope);
}

/** Where it was seen, when the scope is wider than one target. */
export function reachLine({ fleet, incident }: IncidentView): string | undefined {
  const { scope } = incident;
  const seen = latestTargetsOf(incident);
  const all = fleet.within(scope);
  const atLeast = incident.overflow ? 'at least ' : '';
  const projects = listed(unique(seen.map(projectOf)).map(code));
  switch (kindOf(scope)) {
    case 'target':
      return undefined;
    case 'project':
      return `It covers the whole project, and was seen on ${listed(seen.map((id) => code(id.slice(id.indexOf('/') + 1))))}.`;
    case 'account':
      return `It covers ${counted(unique(all.map(({ project }) => project)).length, 'watched project')}, and was seen in ${projects}.`;
    case 'model':
      return `Seen in ${atLeast}${number(seen.length)} of ${counted(Math.max(all.length, seen.length), 'watched project')}: ${projects}.`;
    case 'endpoint':
      return `Seen on ${atLeast}${number(seen.length)} of ${counted(Math.max(all.length, seen.length), 'target')} there.`;
  }
}

export function targetIds(fleet: Fleet, incident: Incident): string[] {
  const affected = affectedTargets(fleet, incident).map(({ id }) => id);
  return affected.length > 0 ? affected : latestTargetsOf(incident);
}

/** How a fault behaves that does not refuse every request. */
export function patternLine({ pattern, diagnosis, relapses, endedAt }: Incident): string | undefined {
  const returns =
    relapses > 0 &&
    endedAt === null &&
    `It has come back ${relapses === 1 ? 'once' : counted(relapses, 'time')} after clearing.`;
  if (!pattern) return returns ? `*Intermittent:* ${returns}` : undefined;
  const { share, periodMinutes } = pattern;
  const { source } = diagnosis.reply;
  const refused =
    source === 'cloudMonitoring'
      ? familyOf(diagnosis.cause) === 'minute'
        ? 'minutes reached the limit'
        : 'requests refused'
      : `${source === 'application' ? 'reported calls' : 'probes'} refused`;
  const isOwnTraffic = ['minute', 'spend'].includes(familyOf(diagnosis.cause));
  const period =
    periodMinutes &&
    `The refusals come every ${periodMinutes} minutes${isOwnTraffic ? ', which suggests a scheduled job' : ''}.`;
  return sentences(
    `*${period ? 'Intermittent' : 'Partial'}:* about ${percent(share)} of ${refused}.`,
    period || null,
    returns,
  );
}
