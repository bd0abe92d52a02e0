import { dig } from '../common/json.ts';
import { retryAfterSeconds } from '../common/retry-after.ts';
import { HOUR, SECOND } from '../common/time.ts';
import { messageOf } from '../common/usage-error.ts';
import type { Runtime } from '../jobs/runtime.ts';
import type { SendFailure } from '../slack/chat.ts';
import type { EventRequest, IncidentEvent, OutboundEvent, Receiver } from './event.ts';
import { TOPIC } from './event.ts';
import { pagerDutyRequest } from './pagerduty.ts';
import { webhookRequest } from './webhook.ts';

export type Sender = Pick<Runtime, 'secret' | 'fetch' | 'now' | 'page'>;

export type EventFailure = SendFailure & { isAboutEvent?: boolean };

const REFUSES_CONTENT = [400, 413, 422];
const TIMEOUT_MS = 15 * SECOND;
/** What PagerDuty's docs advise, since its 429 gives no time. */
const RATE_LIMIT_WAIT_MS = 30 * SECOND;
const TURNED_ON_BY = { pagerduty: 'PAGERDUTY_ROUTING_KEY', webhook: 'WEBHOOK_URL' };

async function setting({ secret }: Sender, name: string): Promise<string | undefined> {
  return (await secret(name))?.trim() || undefined;
}

/** While its secret cannot be looked up, a receiver is taken to be there, so that nothing is lost. */
export async function isSetUp(sender: Sender, receiver: Receiver): Promise<boolean> {
  return receiver === TOPIC ? sender.page !== null : setting(sender, TURNED_ON_BY[receiver]).then(Boolean, () => true);
}

/** Throws a `UsageError` that names any setting which is wrong. */
export async function requestFor(
  sender: Sender,
  receiver: keyof typeof TURNED_ON_BY,
  event: OutboundEvent,
): Promise<EventRequest> {
  const value = (await setting(sender, TURNED_ON_BY[receiver])) ?? '';
  return receiver === 'webhook'
    ? webhookRequest(event, value, await setting(sender, 'WEBHOOK_SECRET'), sender.now())
    : pagerDutyRequest(event as IncidentEvent, value, await setting(sender, 'PAGERDUTY_API_URL'));
}

/** Neither the reply's body nor a network error's words are kept, since either may repeat the secret address. */
async function post({ fetch, now }: Sender, { url, headers, body }: EventRequest): Promise<EventFailure | undefined> {
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'user-agent': 'quota-canary', ...headers },
      body,
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    if (response.ok) return undefined;
    const askedMs = (retryAfterSeconds(response.headers.get('retry-after'), now()) ?? 0) * SECOND;
    const waitMs = askedMs > 0 ? Math.min(askedMs, HOUR) : response.status === 429 ? RATE_LIMIT_WAIT_MS : undefined;
    return {
      ok: false,
      error: `HTTP ${response.status}`,
      retryAfterMs: waitMs,
      isAboutEvent: REFUSES_CONTENT.includes(response.status),
    };
  } catch (error) {
    return { ok: false, error: `no reply (${dig(error, 'cause', 'code') ?? dig(error, 'name')})` };
  }
}

/** One attempt. It gives the failure, if there is one. */
export async function sendEvent(
  sender: Sender,
  receiver: Receiver,
  event: OutboundEvent,
): Promise<EventFailure | undefined> {
  try {
    if (receiver !== TOPIC) return await post(sender, await requestFor(sender, receiver, event));
    await sender.page?.({
      state: event.type === 'incident.recovered' ? 'recovered' : 'opened',
      ...(event as IncidentEvent).data,
    });
    return undefined;
  } catch (error) {
    return { ok: false, error: messageOf(error) };
  }
}
