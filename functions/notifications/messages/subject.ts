import { unique } from '../../common/lists.ts';
import { lastSpan } from '../../incidents/incident.ts';
import type { Incident, Reason } from '../../incidents/model.ts';
import { code, counted, listed, number } from '../../slack/text.ts';
import { type Fleet, kindOf, nameOf, projectOf, type Scope, type Target } from '../../targets/fleet.ts';
import type { Audience } from '../audience.ts';

/** All that an incident's messages are written from. */
export interface IncidentView {
  fleet: Fleet;
  scope: Scope;
  incident: Incident;
  audience: Audience;
  /** The first few targets that met it, with any lower stated limits applied. */
  targets: Target[];
  /** For each of those that has a fallback, when that last passed a probe; `null` if it cannot be recommended. */
  fallbacks: { target: Target; passedAt: number | null }[];
  /** A target is suspected of failing again. */
  suspected: boolean;
  now: number;
}

export const REASONS: Record<Reason, string> = {
  passes_between:
    'the reply names no limit, but some requests pass between the refusals, which a spent daily quota would not allow',
  fresh_minutes:
    'possibly daily. The reply names no limit, and requests are refused even at the start of fresh minutes',
  an_hour:
    'the reply names no limit, but requests have been refused for over an hour, even at the start of fresh minutes',
  cleared_at_reset:
    'the reply named no limit, but requests were refused even at the start of fresh minutes, and passed just after a daily reset',
  passed_before_reset: 'the reply named no limit, and a request passed with no daily reset in between',
};

export function subjectOf(scope: Scope): string {
  return kindOf(scope) === 'account' ? `billing account ${nameOf(scope)}` : nameOf(scope);
}

/** Where it was seen, when the scope is wider than one target. */
export function reachLine({ fleet, scope, incident }: IncidentView): string | undefined {
  const seen = lastSpan(incident).targets;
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
