import { html } from 'hono/html';
import { stateOf } from '../../commands/messages/status.ts';
import { capitalised, counted, number, percent, usedShare } from '../../common/words.ts';
import { briefForecast } from '../../notifications/messages/usage.ts';
import type { Html } from '../../report/formats/page.ts';
import { when } from '../../slack/text.ts';
import type { Overview, StatusWithUsage } from '../../targets/overview.ts';
import { riskOf } from '../../targets/overview.ts';
import { isSpent } from '../../usage/usage.ts';
import { sentence } from './text.ts';

/** Today's quota: solid up to what is used, and hatched up to where the forecast ends. */
export function quotaBar(status: StatusWithUsage, zone: string, now: number): Html {
  const { usage, target } = status;
  if (!usage) return html`<span class="dim">Usage unknown</span>`;
  const { used, limit, forecast, requests } = usage;
  const atLeast = usage.source === 'applications' ? 'At least ' : '';
  if (limit === null)
    return html`<strong>${atLeast}${counted(requests, 'request')}</strong> <span class="dim">${target.rpd === 'unlimited' ? 'with no daily limit' : 'of an unknown limit'}</span>`;
  const width = (count: number): string => `${Math.min(100, (100 * count) / limit).toFixed(1)}%`;
  const tone = isSpent(usage) ? 'failing' : riskOf(status) ? 'risk' : '';
  const outlook = briefForecast(usage, zone, now)?.replace(/[a-z]/, capitalised);
  return html`<div class="quota ${tone}"><p><span><strong>${atLeast ? atLeast + percent(used / limit) : capitalised(usedShare(used / limit))}</strong> <span class="dim">${number(used)} of ${number(limit)}</span></span><span>${sentence(outlook, zone)}</span></p>
<svg class="bar" aria-hidden="true"><rect class="ahead" width="${width(forecast?.atReset ?? 0)}" height="100%"/><rect class="used" width="${width(used)}" height="100%"/></svg></div>`;
}

/** What is known of a target's state, and how old that is. */
export function stateLine(status: StatusWithUsage, { zone, now }: Overview): Html {
  const { failsElsewhere, mute } = status;
  const parts = [
    stateOf(status, zone, now).replace(/[a-z]/i, capitalised),
    failsElsewhere && 'this model is failing in other projects',
    mute && `muted until ${when(mute.until, zone)}`,
  ];
  return html`<p class="dim">${sentence(parts.filter(Boolean).join(' · '), zone)}</p>`;
}
