/** Causes of one family are confirmed, cleared and recovered from in the same way. */
export type Family = 'minute' | 'daily' | 'spend' | 'billing' | 'access' | 'model' | 'overload' | 'gateway' | 'network';
export type Reach = 'target' | 'project' | 'model' | 'endpoint';

const TRAITS = {
  rpm: { family: 'minute', reach: 'target' },
  tpm: { family: 'minute', reach: 'target' },
  ipm: { family: 'minute', reach: 'target' },
  short_term: { family: 'minute', reach: 'target' },
  unknown_429: { family: 'minute', reach: 'target' },
  rpd: { family: 'daily', reach: 'target' },
  tpd: { family: 'daily', reach: 'target' },
  spend_window: { family: 'spend', reach: 'project' },
  spend_cap: { family: 'billing', reach: 'project' },
  billing: { family: 'billing', reach: 'project' },
  auth: { family: 'access', reach: 'project' },
  permission: { family: 'access', reach: 'project' },
  region: { family: 'access', reach: 'project' },
  no_quota: { family: 'model', reach: 'target' },
  model_not_found: { family: 'model', reach: 'target' },
  bad_request: { family: 'model', reach: 'target' },
  tool_quota: { family: 'model', reach: 'target' },
  overloaded: { family: 'overload', reach: 'model' },
  server_error: { family: 'overload', reach: 'model' },
  shared_capacity: { family: 'overload', reach: 'model' },
  gateway_limit: { family: 'gateway', reach: 'target' },
  unreachable: { family: 'network', reach: 'endpoint' },
} as const satisfies Record<string, { family: Family; reach: Reach }>;

export type Cause = keyof typeof TRAITS;
export type Outcome = Cause | 'ok';
/** Whether the reply names the cause, behaviour over time points to it, or neither. */
export type Basis = 'stated' | 'inferred' | 'unknown';

export const CAUSES = Object.keys(TRAITS) as Cause[];

export function familyOf(cause: Cause): Family {
  return TRAITS[cause].family;
}

export function reachOf(cause: Cause): Reach {
  return TRAITS[cause].reach;
}

export function needsPerson(cause: Cause): boolean {
  return ['billing', 'access', 'model'].includes(familyOf(cause));
}

/** Single replies of a noisy cause come and go on healthy days, so it takes several to make a fault. */
export function isNoisy(cause: Cause): boolean {
  return ['minute', 'overload', 'gateway', 'network'].includes(familyOf(cause));
}

/** A refusal of one key or address, which says nothing about the project's other keys. */
export function isAboutCaller(cause: Outcome): boolean {
  return cause !== 'ok' && familyOf(cause) === 'access';
}

/** The faults that `models.get` meets too. */
export function isSeenByMetadataCheck(cause: Outcome): boolean {
  return isAboutCaller(cause) || cause === 'model_not_found';
}

/** When the monitor's own request meets one of these, that shows nothing about anyone else's. */
export function isMonitorsOwn(cause: Cause): boolean {
  return isAboutCaller(cause) || cause === 'unreachable' || cause === 'bad_request';
}
