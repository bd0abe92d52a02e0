import type { Cause } from '../../detection/causes.ts';
import type { Violation } from './violations.ts';

export interface Governing {
  cause: Cause;
  limit: number | null;
  quotaId: string | null;
  dailyZero: boolean;
}

// Zero outranks daily, and daily outranks per-minute.
const PRECEDENCE: Cause[] = ['tool_quota', 'no_quota', 'rpd', 'tpd', 'rpm', 'tpm', 'ipm', 'short_term', 'unknown_429'];

function causeByName({ names }: Violation): Cause {
  const name = names.toLowerCase().replace(/[^a-z]/g, '');
  if (/storage|cache|batch(?!embed)|enqueued|grounding|search/.test(name)) return 'tool_quota';
  const countsTokens = name.includes('token');
  if (/perday|daily/.test(name)) return countsTokens ? 'tpd' : 'rpd';
  if (name.includes('persecond')) return 'short_term';
  // Vertex AI's quotas for each base model are by the minute, whether or not their names say so.
  if (!/permin|perbasemodel/.test(name)) return 'unknown_429';
  if (countsTokens) return 'tpm';
  return name.includes('image') && !name.includes('request') ? 'ipm' : 'rpm';
}

/** The violation that decides when requests can pass again. */
export function governingViolation(violations: Violation[]): Governing | undefined {
  const zeros = violations.filter(({ limit, omittedValue }) => limit === 0 || omittedValue);
  const dailyZero = zeros.length > 0 && zeros.every((zero) => causeByName(zero) === 'rpd');
  return violations
    .map((violation): Governing => {
      const byName = causeByName(violation);
      const cause = zeros.includes(violation) && byName !== 'tool_quota' ? 'no_quota' : byName;
      return { cause, limit: violation.limit, quotaId: violation.quotaId, dailyZero };
    })
    .toSorted((a, b) => PRECEDENCE.indexOf(a.cause) - PRECEDENCE.indexOf(b.cause))[0];
}
