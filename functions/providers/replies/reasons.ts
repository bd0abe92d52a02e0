import type { Cause } from '../../detection/causes.ts';

/** What a reply says beyond its cause, where that changes the advice. */
export const REASONS = [
  'api_disabled',
  'missing_role',
  'org_policy',
  'app_check',
  'service_agents',
  'billing_disabled',
  'token_expired',
  'key_unsupported',
  'sign_in',
  'provisioned_throughput',
  'live_sessions',
  'grounding',
  'gateway_budget',
  'gateway_rate',
  'gateway_cooldown',
  'gateway_channel',
] as const;
export type Reason = (typeof REASONS)[number];

const RULES: [causes: Cause[], RegExp, Reason][] = [
  [['permission'], /SERVICE_DISABLED|API has not been used in project/, 'api_disabled'],
  [['permission', 'auth'], /App Check/i, 'app_check'],
  [
    ['permission', 'bad_request'],
    /organi[sz]ation("s)? policy|constraints\/\w|VPC Service Controls|SECURITY_POLICY_VIOLATED/i,
    'org_policy',
  ],
  [['permission', 'bad_request'], /Service agents are being provisioned/i, 'service_agents'],
  [['permission'], /IAM_PERMISSION_DENIED|Permission "?[a-z]{1,30}\.[\w.]{1,80}"? denied/, 'missing_role'],
  [
    ['billing'],
    /BILLING_DISABLED|requires billing to be enabled|billing is (?:disabled|not enabled)/i,
    'billing_disabled',
  ],
  [['auth'], /API keys are not supported/i, 'key_unsupported'],
  [
    ['auth'],
    /ACCESS_TOKEN_|Reauthentication|invalid authentication credentials|default credentials|(?:invalid_grant|RefreshError)(?!.{0,80}JWT)/i,
    'token_expired',
  ],
  [['short_term'], /Provisioned Throughput/i, 'provisioned_throughput'],
  [['short_term'], /concurrent (?:live )?se/i, 'live_sessions'],
  [['tool_quota', 'unknown_429'], /grounding|google_?search|search_request/i, 'grounding'],
];

export function reasonFor(cause: Cause, flat: string): Reason | undefined {
  return RULES.find(([causes, pattern]) => causes.includes(cause) && pattern.test(flat))?.[2];
}
