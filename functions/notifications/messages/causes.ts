import type { Cause } from '../../detection/causes.ts';

interface Wording {
  /** Heads an alert. */
  title: string;
  /** Fits inside a sentence or a table. */
  name: string;
  /** What a stated limit counts. */
  unit?: string;
}

export const WORDING: Record<Cause, Wording> = {
  rpm: { title: 'Requests-per-minute limit', name: 'RPM limit', unit: 'requests a minute' },
  tpm: { title: 'Tokens-per-minute limit', name: 'TPM limit', unit: 'input tokens a minute' },
  ipm: { title: 'Images-per-minute limit', name: 'image limit', unit: 'images a minute' },
  short_term: { title: 'Short-term rate limit', name: 'short-term limit' },
  unknown_429: { title: 'Refused with 429, limit not named', name: 'unnamed 429' },
  rpd: { title: 'Daily request quota used up', name: 'daily quota', unit: 'requests a day' },
  tpd: { title: 'Daily token quota used up', name: 'daily token quota', unit: 'tokens a day' },
  spend_window: { title: '10-minute spend limit', name: 'spend limit' },
  spend_cap: { title: 'Monthly spending cap reached', name: 'spending cap' },
  billing: { title: 'Billing problem', name: 'billing' },
  auth: { title: 'API key refused', name: 'refused or missing key' },
  permission: { title: 'Permission denied', name: 'permission' },
  region: { title: 'Location not supported', name: 'location' },
  no_quota: { title: 'No quota for this model', name: 'no quota' },
  model_not_found: { title: 'Model not found', name: 'model not found' },
  bad_request: { title: 'Request rejected', name: 'bad request' },
  tool_quota: { title: 'Quota of a tool or store reached', name: 'tool quota' },
  overloaded: { title: 'Model overloaded', name: 'overloaded' },
  server_error: { title: 'Server errors', name: 'server errors' },
  shared_capacity: { title: 'Vertex AI’s shared capacity is busy', name: 'shared capacity' },
  gateway_limit: { title: 'The gateway’s own limit', name: 'gateway limit' },
  unreachable: { title: 'No reply', name: 'no reply' },
};
