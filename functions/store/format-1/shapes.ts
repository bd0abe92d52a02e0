import type { Period } from '../../common/time.ts';
import type { Basis, Cause, Outcome } from '../../detection/causes.ts';
import type { Inference } from '../../detection/diagnosis.ts';
import type { Sample } from '../../detection/observation.ts';
import type { ThreadUpdate } from '../../incidents/incident.ts';
import type { Delivery, Mute } from '../../notifications/outbox.ts';
import type { Resets } from '../../providers/resets.ts';
import type { Tally } from '../../report/tally.ts';
import type { Scope } from '../../targets/fleet.ts';
import type { TargetState } from '../../targets/state.ts';

// The parts of format 1 that format 2 changes, under the names that they were stored with.

export type OldSource = 'probe' | 'free' | 'app';
export type OldSample = Omit<Sample, 'source' | 'provider'> & { source: OldSource };
export type OldRefusal = OldSample & { cause: Cause };
export type OldTally = Omit<Tally, 'strayRefusals' | 'latency'> & { latency: Record<string, number> };

export interface OldTarget
  extends Pick<TargetState, 'ledger' | 'sendingUntil' | 'last' | 'lastOkAt' | 'probed' | 'stated' | 'retiresAt'> {
  free: { at: number; cause?: Outcome; trust?: boolean; keyless?: boolean };
  noise: { minute?: number; burst?: number };
  watches: Scope[];
  inbox: OldSample[];
  tally: OldTally | null;
  finished: OldTally | null;
}

export interface OldTrail {
  cause: Cause;
  source: OldSource;
  since: number;
  failedAt: number;
  failures: number;
  passes: number;
  passedAt?: number;
  streak: { since: number; refusals: number; fresh: number };
}

export interface OldSpan {
  cause: Cause;
  from: number;
  until: number | null;
  targets: string[];
  partly?: Record<string, Partial<Period>>;
  continues?: boolean;
}

export interface OldFiledIncident {
  id: string;
  scope: Scope;
  openedAt: number;
  endedAt: number | null;
  cause: Cause;
  basis: Basis;
  fault: OldRefusal;
  spans: OldSpan[];
  relapses: number;
  overflow?: boolean;
  removed?: boolean;
}

export interface OldDelivery
  extends Pick<Delivery, 'message' | 'summarised' | 'mentioned' | 'acknowledged' | 'cleared'> {
  told: number;
  toldAt: number;
  mute?: Mute & { targets: string[] };
  held?: boolean;
}

export interface OldIncident extends Omit<OldFiledIncident, 'scope'> {
  reason: Inference | null;
  freeSaw: boolean;
  beneath?: OldRefusal;
  endUnseen?: boolean;
  sparse: boolean;
  resets: Resets | null;
  usualMs: [number, number] | null;
  passedAtCeiling?: boolean;
  notices: ThreadUpdate[];
  deliveries: Record<string, OldDelivery>;
  paged: number | null;
}

export interface OldWatch {
  scope: Scope;
  trails: Record<string, OldTrail>;
  mix: { failures: number; passes: number };
  incident: OldIncident | null;
  pastDurationsMs: number[];
  leaseUntil: number;
}
