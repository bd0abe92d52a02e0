import { html } from 'hono/html';
import { HISTORY_DAYS } from '../../commands/messages/target.ts';
import { groupBy } from '../../common/lists.ts';
import { quantile } from '../../common/numbers.ts';
import { pathFor } from '../../common/paths.ts';
import { capitalised, counted, number, sentences, usedShare } from '../../common/words.ts';
import { KEYS_DELAY_MS } from '../../google/project.ts';
import { type Incident, isFiring, type Outage } from '../../incidents/incident.ts';
import { forecastLine, lastingPaceLine, sourceLine } from '../../notifications/messages/usage.ts';
import type { Html } from '../../report/formats/page.ts';
import { servedName } from '../../targets/fleet.ts';
import { hasStopped, type Overview, type StatusWithUsage } from '../../targets/overview.ts';
import { topUsers } from '../../usage/counts.ts';
import type { Quota } from '../../usage/quota.ts';
import { badgeOf } from '../groups.ts';
import { TARGET_REFRESH_MS } from '../refresh.ts';
import { dayChart, latencyChart, minuteChart, type TimedProbe } from '../series.ts';
import { figure } from './figure.ts';
import { badge } from './icons.ts';
import { adviceList, incidentCard, incidentRecord, isUnderWay } from './incidents.ts';
import type { Page } from './layout.ts';
import { quotaBar, stateLine } from './status.ts';
import { sentence, time } from './text.ts';

export interface TargetView {
  /** Of this target alone. */
  overview: Overview;
  status: StatusWithUsage & Pick<Quota, 'keyUse' | 'problem'>;
  /** The last day's, oldest first. */
  probes: TimedProbe[];
  outages: (Outage & { incident: Incident })[];
}

const MOST_USERS = 8;
const MOST_INCIDENTS = 200;

function card(id: string, title: string, content: Html): Html {
  return html`<section class="card" id="${id}"><h2>${title}</h2>${content}</section>`;
}

function nothing(words: string): Html {
  return html`<p class="dim">${words}</p>`;
}

function today({ status, overview: { zone, now } }: TargetView): Html {
  const { usage } = status;
  const source = html`<p class="dim">${sentence(sourceLine(status, zone, now), zone)}</p>`;
  if (!usage) return html`<p>Today’s usage is unknown.</p>${source}`;
  const outlook = sentences(forecastLine(usage, zone), usage.forecast?.runsOutAt ? lastingPaceLine(usage) : null);
  return html`${quotaBar(status, zone, now)}${outlook && html`<p>${sentence(outlook, zone)}</p>`}
${figure('day', 'Requests since the daily reset', dayChart(usage), zone)}${source}`;
}

function minutes({ status: { usage, target }, overview: { zone } }: TargetView, kind: 'rpm' | 'tpm'): Html {
  const [unit, limit] = [kind === 'rpm' ? 'requests' : 'input tokens', target[kind]];
  const counts = kind === 'rpm' ? usage?.recent?.minutes : usage?.recent?.tokenMinutes;
  const limitWords = limit === null ? 'The limit is not known.' : `The limit is ${number(limit)}.`;
  if (!usage?.recent || !counts) return nothing(`There are no current figures. ${limitWords}`);
  if (kind === 'tpm' && counts.every((count) => count === 0) && usage.recent.minutes.some(Boolean))
    return nothing(`No tokens were counted for the last hour’s requests. ${limitWords}`);
  const [peak, peakToday] = [Math.max(0, ...counts), kind === 'rpm' ? usage.today.peakRpm : usage.today.peakTpm];
  const share = limit !== null && `, which is ${usedShare(peak / limit)} of the limit of ${number(limit)}`;
  return html`<p>The last hour’s peak was ${usage.source === 'applications' && 'at least '}<strong>${number(peak)}</strong>${share}. ${(peakToday ?? 0) > peak && `Today’s was ${number(peakToday ?? 0)}.`} ${limit === null && limitWords}</p>
${figure(kind, `${capitalised(unit)} in each minute of the last hour`, minuteChart(counts, usage.recent.asOf, unit, limit), zone)}`;
}

function users({ status: { usage, keyUse }, overview: { zone } }: TargetView): Html {
  const list = (title: string, counts: Record<string, number> | undefined, note: Html | string): Html | false => {
    const top = topUsers([counts ?? {}], MOST_USERS);
    const items = top.map(
      ([name, count]) =>
        html`<li><span>${name}</span><svg class="bar" aria-hidden="true"><rect class="used" width="${((100 * count) / (top[0]?.[1] || 1)).toFixed(1)}%" height="100%"/></svg><span>${number(count)}</span></li>`,
    );
    return top.length > 0 && html`<h3>${title}</h3><ul class="users">${items}</ul><p class="dim">${note}</p>`;
  };
  const keysAsOf = time((keyUse?.readAt ?? 0) - KEYS_DELAY_MS, zone, 'clock');
  const services = list('Services', usage?.today.services, 'Today’s requests, by their own reports.');
  const keys = list(
    'API keys',
    usage ? keyUse?.days[usage.day.from] : undefined,
    html`Today’s requests to all the project’s models, by Google’s figures. Those after ${keysAsOf} may be missing.`,
  );
  return services || keys
    ? html`${services}${keys}`
    : nothing(
        'Nothing names today’s users. Google’s figures name API keys, and an application’s reports can name its service.',
      );
}

function latency({ probes, status, overview: { zone, now } }: TargetView): Html {
  if (probes.length === 0)
    return nothing(status.target.probe ? 'No probe was sent in the last 24 hours.' : 'This target is not probed.');
  const times = probes.flatMap(({ cause, latencyMs }) => (cause === 'ok' ? latencyMs : []));
  const [median, slow] = [0.5, 0.95].map((share) => number(quantile(times, share) ?? 0));
  return html`<p>${number(times.length)} of ${counted(probes.length, 'probe')} passed in the last 24 hours. ${times.length > 0 && html`Half of those took up to <strong>${median} ms</strong>, and 95% up to ${slow} ms.`}</p>
${figure('latency', 'The time that each probe took', latencyChart(probes, now), zone)}`;
}

function history({ outages, overview }: TargetView): Html {
  const all = [...groupBy(outages, ({ incident }) => incident)].reverse();
  if (all.length === 0) return nothing('There has been none, as far as the monitor could tell.');
  return html`<div class="history">${all.slice(0, MOST_INCIDENTS).map(([incident, own]) => incidentRecord(incident, own, overview))}</div>
${all.length > MOST_INCIDENTS && html`<p class="dim">Older ones are in <code>quota-canary export incidents</code>.</p>`}`;
}

export function targetPage(view: TargetView): Page {
  const { overview, status, outages } = view;
  const { zone, now } = overview;
  const { target } = status;
  const state = badgeOf(status, hasStopped(overview));
  const isOwn = ({ id }: Incident): boolean =>
    id === status.incident?.id || outages.some(({ incident }) => incident.id === id);
  const open = overview.incidents
    .filter((incident) => isUnderWay(incident, now) && isOwn(incident))
    .map((incident) => incidentCard(incident, overview, isFiring(incident) ? adviceList(incident, zone) : undefined));
  const content = html`<header class="title" id="title"><p><a href="${pathFor([], target.project)}">${target.project}</a></p>
<div><h1>${servedName(target)}</h1>${badge(state)}${target.runbook && html`<a class="runbook" href="${target.runbook}">Runbook</a>`}</div>
${stateLine(status, overview)}</header>
${open.length > 0 && html`<section id="incidents"><h2>Open incidents</h2><div class="cards">${open}</div></section>`}
${card('today', 'Today’s quota', today(view))}
<div class="pair" id="pairs">${card('rpm', 'Requests a minute', minutes(view, 'rpm'))}${card('tpm', 'Input tokens a minute', minutes(view, 'tpm'))}
${card('users', 'Who uses it', users(view))}${card('latency', 'Probe latency, in ms', latency(view))}</div>
${card('history', `Incidents of the last ${HISTORY_DAYS} days`, history(view))}`;
  return { title: `${state.label}: ${target.id}`, content, live: { refreshMs: TARGET_REFRESH_MS, overview } };
}
