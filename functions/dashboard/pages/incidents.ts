import { html } from 'hono/html';
import { sum } from '../../common/numbers.ts';
import { pathFor } from '../../common/paths.ts';
import { capitalised, counted, duration, roughShare } from '../../common/words.ts';
import { callsForPerson, isBlindness } from '../../detection/diagnosis.ts';
import { holdUntil } from '../../incidents/damping.ts';
import type { Outage } from '../../incidents/incident.ts';
import { failingSince, type Incident, isFiring, latestTargetsOf, type State } from '../../incidents/incident.ts';
import { hasRamp, STEP_SHARES, stepAt } from '../../incidents/ramp.ts';
import { WORDING } from '../../notifications/messages/causes.ts';
import { adviceFor, limitLine, outlook, quotedReply, titleOf } from '../../notifications/messages/diagnosis.ts';
import { rampOf, WITNESSES } from '../../notifications/messages/incident.ts';
import { stepRate } from '../../notifications/messages/ramp.ts';
import { patternLine, REASONS, subjectOf } from '../../notifications/messages/subject.ts';
import type { Html } from '../../report/formats/page.ts';
import { kindOf } from '../../targets/fleet.ts';
import type { Overview } from '../../targets/overview.ts';
import type { Badge } from '../groups.ts';
import { badge } from './icons.ts';
import { facts, sentence, time } from './text.ts';

const STATE_NAMES: Record<State, string> = {
  suspected: 'Suspected',
  firing: 'Opened',
  holding: 'Held open',
  ramping: 'Recovered',
  resolved: 'Closed',
};

const BASES = {
  stated: 'Stated in the reply.',
  inferred: 'Inferred from the evidence.',
  unknown: 'Not known: the reply does not name it.',
};
const MOST_SPELLS = 20;

/** It is failing, held open, or on its ramp. */
export function isUnderWay({ clearedAt, endedAt, ending, diagnosis }: Incident, now: number): boolean {
  const isRamping = ending !== 'removed' && hasRamp(diagnosis.cause) && stepAt(clearedAt ?? now, now) !== undefined;
  return endedAt === null || isRamping;
}

function incidentBadge(incident: Incident, now: number): Badge {
  if (isFiring(incident))
    return isBlindness(incident.diagnosis)
      ? { group: 'unknown', label: 'Cannot see' }
      : { group: 'failing', label: 'Failing' };
  return isUnderWay(incident, now) ? { group: 'recovering', label: 'Recovering' } : { group: 'passing', label: 'Over' };
}

function rampWords(incident: Incident, { statuses, now }: Overview): string | undefined {
  const { clearedAt, diagnosis } = incident;
  if (!hasRamp(diagnosis.cause) || callsForPerson(diagnosis)) return undefined;
  const hit = new Set(latestTargetsOf(incident));
  const ramp = rampOf({ incident, targets: statuses.flatMap(({ target }) => (hit.has(target.id) ? target : [])) });
  if (ramp.isFlat) return `At most ${stepRate(ramp)}.`;
  if (clearedAt === null) return `Start at ${stepRate(ramp, 0)} once requests pass.`;
  const step = stepAt(clearedAt, now);
  return step === undefined ? 'Finished.' : `Step ${step + 1} of ${STEP_SHARES.length}: ${stepRate(ramp, step)}.`;
}

/** An incident that is under way, with `more` at its foot. */
export function incidentCard(incident: Incident, overview: Overview, more?: Html): Html {
  const { zone, now } = overview;
  const { id, scope, diagnosis, clearedAt, endedAt } = incident;
  const [hit, subject, state] = [latestTargetsOf(incident), subjectOf(scope), incidentBadge(incident, now)];
  const lasting = (at: number): Html =>
    html`${time(at, zone)} <span class="dim">(${duration(Math.max(0, now - at))})</span>`;
  const name = kindOf(scope) === 'project' || kindOf(scope) === 'model' ? subject : '';
  return html`<article class="card incident ${state.group}" id="open-${encodeURIComponent(id)}">
<header><h3>${titleOf(diagnosis)}</h3>${badge(state)}</header>
<p><a href="${pathFor(hit, name)}">${hit.length === 1 ? hit[0] : subject}</a> ${hit.length > 1 && html`<span class="dim">on ${counted(hit.length, 'target')}</span>`}</p>
${facts([
  clearedAt === null ? ['Since', lasting(failingSince(incident))] : ['Passing since', lasting(clearedAt)],
  ['Expected back', clearedAt === null && sentence(outlook(diagnosis, zone), zone)],
  [
    'Held open',
    clearedAt !== null &&
      endedAt === null &&
      html`Until ${time(holdUntil(incident, clearedAt), zone)}, in case it returns.`,
  ],
  ['Pattern', patternLine(incident) && sentence(patternLine(incident), zone)],
  ['Ramp', rampWords(incident, overview)],
])}${more}</article>`;
}

export function adviceList({ diagnosis }: Incident, zone: string): Html {
  return html`<h4>What to do</h4><ul>${adviceFor(diagnosis).map((line) => html`<li>${sentence(line, zone)}</li>`)}</ul>`;
}

/** One incident of a target's past, from the target's own outages in it. */
export function incidentRecord(incident: Incident, outages: Outage[], zone: string, now: number): Html {
  const { id, diagnosis, transitions } = incident;
  const { reply, basis, inference } = diagnosis;
  const lengthOf = ({ from, until }: Outage): number => (until ?? now) - from;
  const spells = outages.map(
    (outage) =>
      html`<p>${capitalised(WORDING[outage.cause].name)} from ${time(outage.from, zone)}, for ${duration(lengthOf(outage))}${outage.share < 0.95 && `, on about ${roughShare(outage.share)} of requests`}.</p>`,
  );
  const reason = inference ? `${capitalised(basis)}: ${REASONS[inference]}.` : BASES[basis];
  return html`<details id="past-${encodeURIComponent(id)}"><summary>${badge(incidentBadge(incident, now))}<strong>${titleOf(diagnosis)}</strong>
<span class="dim">${time(outages[0]?.from ?? now, zone)} · ${duration(sum(outages.map(lengthOf)))}</span></summary>
${facts([
  [
    'Evidence',
    html`${WITNESSES[reply.source]} saw this ${time(reply.at, zone)}: ${sentence(quotedReply(reply), zone)}`,
  ],
  ['Cause', reason],
  ['Limit', limitLine(diagnosis)],
  ['Pattern', patternLine(incident) && sentence(patternLine(incident), zone)],
  ['Outages', html`${spells.slice(-MOST_SPELLS)}`],
  [
    'Transitions',
    transitions.length > 0 &&
      html`<ol class="steps">${transitions.map(({ at, to, reason: why }) => html`<li><strong>${STATE_NAMES[to]}</strong> <span class="dim">${time(at, zone)}</span><br>${capitalised(why)}.</li>`)}</ol>`,
  ],
])}</details>`;
}
