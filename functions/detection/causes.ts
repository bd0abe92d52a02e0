/** Causes of one family are confirmed, cleared and recovered from in the same way. */
export type Family = 'minute' | 'daily' | 'spend' | 'person' | 'burst';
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
  spend_cap: { family: 'person', reach: 'project' },
  billing: { family: 'person', reach: 'project' },
  auth: { family: 'person', reach: 'project' },
  permission: { family: 'person', reach: 'project' },
  region: { family: 'person', reach: 'project' },
  no_quota: { family: 'person', reach: 'target' },
  model_not_found: { family: 'person', reach: 'target' },
  bad_request: { family: 'person', reach: 'target' },
  tool_quota: { family: 'person', reach: 'target' },
  overloaded: { family: 'burst', reach: 'model' },
  server_error: { family: 'burst', reach: 'model' },
  unreachable: { family: 'burst', reach: 'endpoint' },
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
  return familyOf(cause) === 'person';
}

/** Single replies of a noisy cause come and go on healthy days, so it must be confirmed. */
export function isNoisy(cause: Cause): boolean {
  return familyOf(cause) === 'minute' || familyOf(cause) === 'burst';
}

/** A refusal of one key or address, which says nothing about the project's other keys. */
export function isAboutCaller(cause: Outcome): boolean {
  return cause === 'auth' || cause === 'permission' || cause === 'region';
}

/** The faults that `models.get` meets too. */
export function isSeenByMetadataCheck(cause: Outcome): boolean {
  return isAboutCaller(cause) || cause === 'model_not_found';
}
