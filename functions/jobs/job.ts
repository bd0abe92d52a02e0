import type { ActionId, Message } from '../slack/blocks.ts';
import type { Scope } from '../targets/fleet.ts';
import type { ReportedCalls } from '../usage/traffic.ts';

/** Someone waiting for an answer in Slack. */
export interface Asker {
  /** The same for a request that is delivered twice. */
  id: string;
  user: string;
  responseUrl: string | null;
}

export const COMMANDS = [
  'status',
  'usage',
  'check',
  'ramp',
  'history',
  'evidence',
  'mute',
  'unmute',
  'report',
  'dashboard',
] as const;
export type CommandName = (typeof COMMANDS)[number];

/** `replan` runs a job before its row is due, as after a change of config. */
export type Job =
  | { kind: 'probe'; target: string; askedAt?: number; replan?: boolean }
  | { kind: 'review'; scope: Scope; replan?: boolean }
  | { kind: 'send'; id: string; replan?: boolean }
  | { kind: 'forward'; id: string; replan?: boolean }
  | { kind: 'summary'; channel: string; replan?: boolean }
  | { kind: 'post'; id: string; replan?: boolean }
  | { kind: 'usage'; project: string; replan?: boolean }
  | { kind: 'warn'; target: string; replan?: boolean }
  | { kind: 'report'; replan?: boolean }
  | { kind: 'sweep'; everything: boolean }
  | { kind: 'command'; asker: Asker; name: CommandName; text: string }
  | { kind: 'click'; asker: Asker; action: ActionId; value: string }
  | { kind: 'check'; asker: Asker; targets: string[]; force: boolean; askedAt: number }
  | { kind: 'answer'; url: string; message: Message }
  | { kind: 'observe'; id: string; target: string; reports: ReportedCalls[] };

export type JobOf<Kind extends Job['kind']> = Extract<Job, { kind: Kind }>;

export interface Queued {
  job: Job;
  /** Not before this time. */
  at: number;
  /** How many jobs in a row led to this one. */
  depth: number;
}

export interface Queue {
  send(jobs: Queued[]): Promise<void>;
}

/** Jobs that wait for Google have a queue of their own, so that its hanging never holds up an alert. */
export function laneOf({ kind }: Job): 'probe' | 'work' {
  return kind === 'probe' || kind === 'check' || kind === 'usage' ? 'probe' : 'work';
}
