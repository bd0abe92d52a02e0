import type { Period } from '../common/time.ts';
import type { Cause } from '../detection/causes.ts';
import type { Sample } from '../detection/observation.ts';
import type { Message } from '../slack/blocks.ts';

/** One request and what it met. Nothing in it holds a key. */
export interface ProbeRecord extends Sample {
  latencyMs: number;
  requestId: string | null;
  modelVersion: string | null;
  /** The start of the body of a refusal. */
  error: string | null;
}

/** When a scope is to be reviewed. It is apart from the scope's own row, which is large when many targets fail. */
export interface ReviewMark {
  /** A target has had news since the latest review began. */
  requested: boolean;
  /** Names the latest review. */
  run: string;
  startedAt: number;
  incidentIsOpen: boolean;
}

/** What was said in Slack, for the log and for `simulate`. */
export type Announcement =
  | { event: 'alert' | 'update'; targets: string[]; cause: Cause; recoveryAt: number | null }
  | { event: 'resolved'; targets: string[] }
  | { event: 'warning'; targets: string[]; runsOutAt: number | null }
  | { event: 'report'; report: object }
  | { event: 'notice'; targets: string[]; text: string };

/** A message that is posted once and never edited. */
export interface Post {
  channel: string;
  /** `null` once it is sent. */
  message: Message | null;
  announcement: Announcement | null;
  leaseUntil: number;
}

export interface TickRecord {
  at: number;
  /** The config that the last sweep was queued for, and when. */
  fingerprint: string;
  sweptAt: number;
  /** Messages, and targets' requests, that have been due for five minutes. */
  undelivered: number;
  unsentProbes: number;
  /** Recent stretches in which the monitor did not run. */
  gaps: Period[];
}

/** A Lambda that is waiting for Slack or a receiver to reply. */
export interface Wait {
  lambda: string;
  service: string;
  /** When it began to wait, or last had a reply. */
  since: number;
}
