import { addressIn } from '../common/address.ts';
import { clip } from '../common/redact.ts';
import { iso } from '../common/time.ts';
import { UsageError } from '../common/usage-error.ts';
import type { EventRequest } from './event.ts';
import { type IncidentEvent, idFrom } from './event.ts';

const KEY_LENGTH = 32;
const SUMMARY_LENGTH = 1024;

/** An event for PagerDuty's Events API v2. A recovery resolves its incident's alert, and anything else triggers one. */
export function pagerDutyRequest(
  { type, at, data }: IncidentEvent,
  key: string,
  apiUrl: string | undefined,
): EventRequest {
  if (key.length !== KEY_LENGTH)
    throw new UsageError(
      `PAGERDUTY_ROUTING_KEY must be the ${KEY_LENGTH} characters of an Events API v2 integration key.`,
    );
  const { title, links, ...details } = data;
  // An incident's own id may be longer than the 255 characters that PagerDuty allows.
  const alert = { routing_key: key, dedup_key: idFrom(data.incident) };
  const payload = {
    summary: clip(title, SUMMARY_LENGTH),
    source: data.targets.length === 1 ? data.targets[0] : 'Gemini API',
    severity: 'critical',
    timestamp: iso(at),
    class: data.cause ?? undefined,
    custom_details: details,
  };
  const trigger = { event_action: 'trigger', client: 'quota-canary', payload, links };
  return {
    url: `${addressIn('PAGERDUTY_API_URL', apiUrl ?? 'https://events.pagerduty.com').origin}/v2/enqueue`,
    headers: {},
    body: JSON.stringify({ ...alert, ...(type === 'incident.recovered' ? { event_action: 'resolve' } : trigger) }),
  };
}
