import { dig } from '../common/json.ts';
import { clip, redact } from '../common/redact.ts';
import { MINUTE } from '../common/time.ts';

/** `outage` covers whatever waiting may mend, and `late` figures that lack requests which are known to have passed. */
export const PROBLEM_KINDS = ['credentials', 'api', 'billing', 'role', 'outage', 'late'] as const;

/** Why Google Cloud's figures cannot be had. */
export interface Problem {
  kind: (typeof PROBLEM_KINDS)[number];
  /** The host that refused. */
  service: string;
  /** Holds no token or key. */
  detail: string;
}

/** It has no `cause`, since the errors of the sign-in library hold the credentials that they were made with. */
export class GoogleError extends Error {
  readonly problem: Problem;

  constructor(kind: Problem['kind'], service: string, detail: string, secrets: (string | undefined)[] = []) {
    super(clip(redact(detail, secrets).replace(/\s+/g, ' '), 400));
    this.problem = { kind, service, detail: this.message };
  }
}

/** What waiting may mend is told only once it has lasted this long. */
export const PATIENCE_MS = 20 * MINUTE;

export function mayMend({ kind }: Problem): boolean {
  return kind === 'outage' || kind === 'late';
}

export function refusalKind(status: number, body: unknown): Problem['kind'] {
  const said = JSON.stringify(dig(body, 'error') ?? '');
  if (status === 401 || /ACCESS_TOKEN_SCOPE_INSUFFICIENT|requires a quota project/.test(said)) return 'credentials';
  if (status !== 403) return 'outage';
  if (/BILLING_DISABLED|requires billing/.test(said)) return 'billing';
  if (/SERVICE_DISABLED|has not been used in project/.test(said)) return 'api';
  return /RATE_LIMIT_EXCEEDED/.test(said) ? 'outage' : 'role';
}

export function asProblem(error: unknown): Problem {
  if (error instanceof GoogleError) return error.problem;
  throw error;
}

/** For a read that the rest can do without. */
export function doWithout<T>(instead: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof GoogleError) return instead;
    throw error;
  };
}

export const OAUTH = 'oauth2.googleapis.com';
export const MONITORING = 'monitoring.googleapis.com';
export const QUOTAS = 'cloudquotas.googleapis.com';
export const API_KEYS = 'apikeys.googleapis.com';
export const GEMINI = 'generativelanguage.googleapis.com';

/** The least that lets the monitor read each service. */
export const NEEDS: Record<string, string> = {
  [MONITORING]: 'roles/monitoring.viewer',
  [QUOTAS]: 'roles/cloudquotas.viewer',
  [API_KEYS]: 'apikeys.keys.list',
};
