import { Webhook } from 'standardwebhooks';
import { parseJson } from '../../functions/common/json.ts';
import { asFetch, overHttp } from '../../infra/sandbox/stand-in.ts';

export const ROUTING_KEY = 'a1b2c3d4e5f60718293a4b5c6d7e8f90';
export const WEBHOOK_SECRET = `whsec_${Buffer.from('thirty-two bytes of dummy secret').toString('base64')}`;
export const WEBHOOK_URL = 'https://hooks.example/secret-path';

function problemIn(event, body) {
  if (!event || Buffer.byteLength(body) > 512 * 1024) return 'not JSON, or too large';
  const { routing_key: key, event_action: action, dedup_key: dedupKey, payload, links = [] } = event;
  if (key !== ROUTING_KEY) return 'Invalid routing key';
  if (!['trigger', 'acknowledge', 'resolve'].includes(action)) return 'event_action';
  if (dedupKey?.length > 255 || (action !== 'trigger' && !dedupKey)) return 'dedup_key';
  if (action !== 'trigger') return undefined;
  if (!payload?.summary || payload.summary.length > 1024 || !payload.source) return 'summary or source';
  if (!['critical', 'error', 'warning', 'info'].includes(payload.severity)) return 'severity';
  return Number.isNaN(Date.parse(payload.timestamp ?? 0)) || links.some(({ href }) => !href)
    ? 'timestamp or links'
    : undefined;
}

/** The Events API v2, refusing what its docs refuse. Set `outage` to have it answer with that instead. */
export class PagerDutyStandIn {
  events = [];
  refusals = [];
  open = new Set();
  outage;

  constructor(now) {
    this.now = now;
  }

  handle = (url, { method, body }) => {
    if (this.outage) return this.outage;
    if (method !== 'POST' || new URL(url).pathname !== '/v2/enqueue') return { status: 404, body: {} };
    const event = parseJson(body);
    const isTooFast = this.events.filter(({ at }) => this.now() - at < 60_000).length >= 120;
    const problem = isTooFast ? 'Request Limit Exceeded' : problemIn(event, body);
    if (problem) {
      this.refusals.push(problem);
      return { status: isTooFast ? 429 : 400, body: { status: 'invalid event', errors: [problem] } };
    }
    this.events.push({ ...event, at: this.now() });
    this.open[event.event_action === 'trigger' ? 'add' : 'delete'](event.dedup_key);
    return { status: 202, body: { status: 'success', dedup_key: event.dedup_key } };
  };

  get actions() {
    return this.events.map((event) => event.event_action);
  }
}

/** Takes only what the Standard Webhooks library verifies. */
export class WebhookStandIn {
  events = [];
  refusals = [];
  outage;

  constructor(now) {
    this.now = now;
  }

  handle = (_, { headers, body }) => {
    if (this.outage) return this.outage;
    const at = this.now();
    // The library reads the real clock.
    const { now } = Date;
    Date.now = () => at;
    try {
      this.events.push({ ...new Webhook(WEBHOOK_SECRET).verify(body, headers), id: headers['webhook-id'], at });
      return { status: 200, body: {} };
    } catch (error) {
      this.refusals.push(error.message);
      return { status: 401, body: {} };
    } finally {
      Date.now = now;
    }
  };

  get types() {
    return this.events.map(({ type }) => type);
  }
}

/** Gives a story both receivers. */
export function withReceivers(story) {
  const [pagerDuty, webhook] = [new PagerDutyStandIn(story.clock.now), new WebhookStandIn(story.clock.now)];
  story.secrets
    .set('PAGERDUTY_ROUTING_KEY', ROUTING_KEY)
    .set('WEBHOOK_URL', WEBHOOK_URL)
    .set('WEBHOOK_SECRET', WEBHOOK_SECRET);
  const routes = {
    'https://events.pagerduty.com/v2/enqueue': asFetch(pagerDuty.handle),
    [WEBHOOK_URL]: asFetch(webhook.handle),
  };
  const { fetch: others } = story.runtime;
  story.runtime.fetch = (url, init) => (routes[url] ?? others)(url, init);
  return Object.assign(story, { pagerDuty, webhook });
}

/** Starts both on loopback, and gives the lines of a .env that lead to them. */
export async function startReceivers(desk) {
  const [pagerDuty, webhook] = [new PagerDutyStandIn(Date.now), new WebhookStandIn(Date.now)];
  const [events, hook] = [desk.keep(await overHttp(pagerDuty.handle)), desk.keep(await overHttp(webhook.handle))];
  const settings = `PAGERDUTY_ROUTING_KEY=${ROUTING_KEY}\nPAGERDUTY_API_URL=${events.url}\nWEBHOOK_URL=${hook.url}/secret-path\nWEBHOOK_SECRET=${WEBHOOK_SECRET}\n`;
  return { pagerDuty, webhook, settings };
}
