import { createHmac } from 'node:crypto';
import { addressIn } from '../common/address.ts';
import { iso, SECOND } from '../common/time.ts';
import { UsageError } from '../common/usage-error.ts';
import type { EventRequest, OutboundEvent } from './event.ts';

const SECRET = /^(?:whsec_)?((?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)$/;

/** Signed as Standard Webhooks specifies. A retry keeps the event's id, and is signed afresh. */
export function webhookRequest(
  { id, type, at, data }: OutboundEvent,
  url: string,
  secret: string | undefined,
  now: number,
): EventRequest {
  const key = SECRET.exec(secret ?? '')?.[1];
  if (!key)
    throw new UsageError(
      `WEBHOOK_SECRET ${secret ? 'is not base64' : 'is not set'}. Make one with: echo "whsec_$(openssl rand -base64 32)"`,
    );
  const [messageId, timestamp] = [`msg_${id}`, String(Math.floor(now / SECOND))];
  const body = JSON.stringify({ type, timestamp: iso(at), data });
  const signature = createHmac('sha256', Buffer.from(key, 'base64'))
    .update(`${messageId}.${timestamp}.${body}`)
    .digest('base64');
  return {
    url: addressIn('WEBHOOK_URL', url).href,
    headers: { 'webhook-id': messageId, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signature}` },
    body,
  };
}
