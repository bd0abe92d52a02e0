import type { Period } from '../common/time.ts';
import type { Cause } from '../detection/causes.ts';
import type { Evidence } from '../detection/observation.ts';
import type { Incident } from '../incidents/model.ts';
import type { Message } from '../slack/blocks.ts';
import type { Scope } from '../targets/fleet.ts';

/** One request and what it met. Nothing in it holds a key. */
export interface ProbeRecord extends Evidence {
  latencyMs: number;
  requestId: string | null;
  modelVersion: string | null;
  /** The start of the body of a refusal. */
  error: string | null;
}

export type IncidentRecord = { scope: Scope } & Pick<
  Incident,
  'id' | 'openedAt' | 'endedAt' | 'cause' | 'basis' | 'fault' | 'spans' | 'relapses' | 'overflow' | 'removed'
>;

export function toRecord(scope: Scope, incident: Incident): IncidentRecord {
  const { id, openedAt, endedAt, cause, basis, fault, spans, relapses, overflow, removed } = incident;
  return { scope, id, openedAt, endedAt, cause, basis, fault, spans, relapses, overflow, removed };
}

/** What was said in Slack, for the log and for `simulate`. */
export type Announcement =
  | { event: 'alert' | 'update'; targets: string[]; cause: Cause; recoveryAt: number | null }
  | { event: 'resolved'; targets: string[] }
  | { event: 'report'; report: object }
  | { event: 'notice'; targets: string[]; text: string };

/** A message that is posted once and never edited. */
export interface Post {
  channel: string;
  /** `null` once it is sent. */
  message: Message | null;
  told: Announcement | null;
  leaseUntil: number;
}

export interface TickRecord {
  at: number;
  /** The config that the last sweep was queued for, and when. */
  fingerprint: string;
  sweptAt: number;
  undelivered: number;
  /** Recent stretches in which the monitor did not run. */
  gaps: Period[];
}
