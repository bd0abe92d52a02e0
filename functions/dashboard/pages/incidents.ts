import { html } from 'hono/html';
import { sum } from '../../common/numbers.ts';
import { pathFor } from '../../common/paths.ts';
import { DAY } from '../../common/time.ts';
import type { Part } from '../../common/words.ts';
import { capitalised, counted, duration, roughShare, sentences } from '../../common/words.ts';
import { callsForPerson, isBlindness } from '../../detection/diagnosis.ts';
import { holdUntil } from '../../incidents/damping.ts';
import type { Outage } from '../../incidents/incident.ts';
import {
  failingSince,
  type Incident,
  isFiring,
  lastSpan,
  latestTargetsOf,
  type State,
} from '../../incidents/incident.ts';
import { planRamp, STEP_SHARES, stepAt } from '../../incidents/ramp.ts';
import { WORDING } from '../../notifications/messages/causes.ts';
import { adviceFor, limitLine, outlook, quotedReply, titleOf } from '../../notifications/messages/diagnosis.ts';
import { rampOf, WITNESSES } from '../../notifications/messages/incident.ts';
import { dailyNote, stepRate } from '../../notifications/messages/ramp.ts';
import { patternLine, REASONS, subjectOf } from '../../notifications/messages/subject.ts';
import type { Html } from '../../report/formats/page.ts';
import { coversAll, kindOf } from '../../targets/fleet.ts';
import type { Overview } from '../../targets/overview.ts';
import { hasStopped } from '../../targets/overview.ts';
import { isRamping } from '../../targets/status.ts';
import type { Badge } from '../groups.ts';
import { BLIND, plainBadge } from '../groups.ts';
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
  stated: 'Shown by the evidence itself.',
  inferred: 'Inferred from the evidence.',
  unknown: 'Not known: the reply does not name it.',
};
const OVER: Badge = { group: 'passing', label: 'Over' };
const MOST_SPELLS = 20;

/** It is failing, held open, or on its ramp. */
export function isUnderWay(incident: Incident, now: number): boolean {
  return incident.endedAt === null || isRamping(incident, now);
}

function incidentBadge(incident: Incident, now: number): Badge {
  if (isFiring(incident)) return isBlindness(incident.diagnosis) ? BLIND : plainBadge('failing');
  return isUnderWay(incident, now) ? plainBadge('recovering') : OVER;
}

function rampWords(incident: Incident, { statuses, now }: Overview): string | undefined {
  const { clearedAt, diagnosis, relapses } = incident;
  if (isBlindness(diagnosis) || (clearedAt === null && callsForPerson(diagnosis))) return undefined;
  const hit = new Set(latestTargetsOf(incident));
  const [only, another] = statuses;
  const ramp =
    only && !another
      ? planRamp(only.target, diagnosis, relapses)
      : rampOf({ incident, targets: statuses.flatMap(({ target }) => (hit.has(target.id) ? target : [])) });
  if (ramp.isFlat) return `At most ${stepRate(ramp)}.`;
  if (clearedAt === null) return `Start at ${stepRate(ramp, 0)} once requests pass.`;
  const step = stepAt(clearedAt, now);
  if (step === undefined) return 'Finished.';
  const isForBursts = (ramp.quotaLastsMs ?? DAY) < DAY;
  return sentences(
    `Step ${step + 1} of ${STEP_SHARES.length}: ${stepRate(ramp, step)}.`,
    isForBursts && dailyNote(ramp),
  );
}

/** Whom it has hit, as a link to them. */
function reachOf(incident: Incident): Html {
  const { scope, overflow } = incident;
  const [hit, subject] = [latestTargetsOf(incident), subjectOf(scope)];
  const list = pathFor([], kindOf(scope) === 'project' || kindOf(scope) === 'model' ? subject : '');
  if (coversAll(scope)) return html`<a href="${list}">${subject}</a> <span class="dim">and all its models</span>`;
  if (hit.length === 1) return html`<a href="${pathFor(hit)}">${hit[0]}</a>`;
  return html`<a href="${list}">${subject}</a> <span class="dim">seen on ${overflow && 'at least '}${counted(hit.length, 'target')}</span>`;
}

function patternOf(incident: Incident, zone: string): Html | Part {
  const line = patternLine(incident);
  return line && sentence(line, zone);
}

/** An incident that is under way, with `more` at its foot. */
export function incidentCard(incident: Incident, overview: Overview, more?: Html): Html {
  const { zone, now } = overview;
  const { id, diagnosis, clearedAt, endedAt } = incident;
  const state = incidentBadge(incident, now);
  const lasting = (at: number): Html =>
    html`${time(at, zone)} <span class="dim">(${duration(Math.max(0, now - at))})</span>`;
  return html`<article class="card incident ${state.group}" id="open-${encodeURIComponent(id)}">
<header><h3>${titleOf(diagnosis)}</h3>${badge(state)}</header>
<p>${reachOf(incident)}</p>
${facts([
  clearedAt === null
    ? ['Since', lasting(failingSince(incident))]
    : ['Passing since', lasting(lastSpan(incident).until ?? clearedAt)],
  ['Expected back', clearedAt === null && sentence(outlook(diagnosis, zone), zone)],
  [
    'Held open',
    clearedAt !== null &&
      endedAt === null &&
      html`Until ${time(holdUntil(incident, clearedAt), zone)}, in case it returns.`,
  ],
  ['Pattern', patternOf(incident, zone)],
  ['Ramp', rampWords(incident, overview)],
])}${more}</article>`;
}

export function adviceList({ diagnosis }: Incident, zone: string): Html {
  return html`<h4>What to do</h4><ul>${adviceFor(diagnosis).map((line) => html`<li>${sentence(line, zone)}</li>`)}</ul>`;
}

/** One incident of a target's past, from the target's own outages in it. */
export function incidentRecord(incident: Incident, outages: Outage[], overview: Overview): Html {
  const { zone, lastTickAt } = overview;
  // Nothing is known of the time since the monitor stopped.
  const now = hasStopped(overview) ? (lastTickAt ?? 0) : overview.now;
  const hasLeft = isFiring(incident) && outages.every(({ until }) => until !== null);
  const { id, diagnosis, transitions } = incident;
  const { reply, basis, inference } = diagnosis;
  const lengthOf = ({ from, until }: Outage): number => Math.max(0, (until ?? now) - from);
  const spells = outages.map(
    (outage) =>
      html`<p>${capitalised(WORDING[outage.cause].name)} from ${time(outage.from, zone)}, for ${duration(lengthOf(outage))}${outage.share < 0.95 && `, on about ${roughShare(outage.share)} of requests`}.</p>`,
  );
  const reason = inference ? `${capitalised(basis)}: ${REASONS[inference]}.` : BASES[basis];
  return html`<details id="past-${encodeURIComponent(id)}"><summary>${badge(hasLeft ? OVER : incidentBadge(incident, overview.now))}<strong>${titleOf(diagnosis)}</strong>
<span class="dim">${time(outages[0]?.from ?? now, zone)} · ${duration(sum(outages.map(lengthOf)))}</span></summary>
${facts([
  [
    'Evidence',
    html`${WITNESSES[reply.source]} saw this ${time(reply.at, zone)}: ${sentence(quotedReply(reply), zone)}`,
  ],
  ['Cause', reason],
  ['Limit', limitLine(diagnosis)],
  ['Pattern', patternOf(incident, zone)],
  ['Outages', html`${spells.slice(-MOST_SPELLS)}`],
  [
    'Transitions',
    transitions.length > 0 &&
      html`<ol class="steps">${transitions.map(({ at, to, reason: why, cause }) => html`<li><strong>${STATE_NAMES[to]}</strong> <span class="dim">${time(at, zone)}</span><br>${capitalised(why)}${cause && ` (${WORDING[cause].name})`}.</li>`)}</ol>`,
  ],
])}</details>`;
}
