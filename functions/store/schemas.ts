import * as z from 'zod/mini';
import type { DashboardAccess } from '../dashboard/access.ts';
import { CAUSES } from '../detection/causes.ts';
import { type Diagnosis, INFERENCES } from '../detection/diagnosis.ts';
import type { FailureHistory } from '../detection/history.ts';
import { SOURCES, type Source } from '../detection/observation.ts';
import type { Feed, OutboundEvent } from '../events/event.ts';
import type { Clients } from '../gate/clients.ts';
import { type Incident, type ScopeState, STATES, UPDATE_KINDS } from '../incidents/incident.ts';
import type { ChannelState } from '../notifications/grouping.ts';
import type { Mute, OutboxEntry } from '../notifications/outbox.ts';
import { REASONS } from '../providers/replies/reasons.ts';
import type { Tally } from '../report/tally.ts';
import type { Scope } from '../targets/fleet.ts';
import { LIMIT_KINDS, TIERS } from '../targets/limits.ts';
import type { TargetState } from '../targets/state.ts';
import type { Handover } from './format-1/upgrade.ts';
import type { Post, ProbeRecord, ReviewMark, TickRecord, Wait } from './records.ts';
import {
  acknowledged,
  cause,
  counts,
  flag,
  maybeFlag,
  maybeNumber,
  maybeText,
  muteFields,
  number,
  posted,
  type Schema,
  text,
} from './schema-fields.ts';

// What the rows about probes, incidents and messages must look like in format 2. The compiler holds each schema to its type.

const outcome = z.enum([...CAUSES, 'ok']);
const basis = z.enum(['stated', 'inferred', 'unknown']);
const source = z.enum(Object.keys(SOURCES) as Source[]);
const state = z.enum(STATES);
const scope = z.custom<Scope>(
  (value) => typeof value === 'string' && /^(target|project|account|model|endpoint):/.test(value),
);
const anyObject = <T>(): Schema<T> => z.custom<T>((value) => typeof value === 'object' && value !== null);
const period = z.object({ from: number, until: number });

const sample = {
  provider: z.enum(['developerApi', 'vertex']),
  target: text,
  at: number,
  source,
  status: maybeNumber,
  cause: outcome,
  basis,
  limit: maybeNumber,
  quotaId: maybeText,
  retryAfterSeconds: maybeNumber,
  message: text,
  dailyZero: flag,
  namesAccount: flag,
  reason: z.optional(z.enum(REASONS)),
  gateway: z.optional(z.object({ name: text, spoke: flag })),
};

const diagnosis: Schema<Diagnosis> = z.object({
  cause,
  basis,
  inference: z.nullable(z.enum(INFERENCES)),
  reply: z.object({ ...sample, cause }),
  resets: z.nullable(z.object({ expected: z.array(number), missed: maybeNumber, hintFailed: flag })),
  usedShare: z.optional(number),
});

const history: Schema<FailureHistory> = z.object({
  diagnosis,
  score: number,
  trials: z.array(z.tuple([number, number])),
  failures: z.object({ count: number, from: number, until: number, lostMs: number }),
  passes: z.object({ count: number, from: number, until: number }),
  untested: number,
  confirmed: z.nullable(
    z.object({ at: number, from: number, end: z.nullable(z.object({ at: number, until: number, share: number })) }),
  ),
  seenByMetadataCheck: flag,
  candidateCause: z.nullable(z.object({ cause, count: number })),
  streak: z.object({ since: number, refusals: number, fresh: number, followsPass: flag }),
});

const tally: Schema<Tally> = z.object({
  week: period,
  probes: number,
  charged: number,
  latency: z.object({ first: number, counts: z.array(number) }),
  strayRefusals: counts,
  watched: z.array(z.tuple([number, number])),
});

const dailyLimit = z.union([number, z.enum(['unlimited', 'unknown'])]);
const configured = z.nullable(dailyLimit);
const latest = z.nullable(z.object({ at: number, cause: outcome }));

export const targetState: Schema<TargetState> = z.object({
  watchedFrom: number,
  ledger: z.object({
    day: number,
    used: number,
    spared: number,
    sentAt: z.array(number),
    usedBefore: z.optional(number),
  }),
  sendingUntil: number,
  last: latest,
  lastOkAt: maybeNumber,
  probed: latest,
  metadataChecks: z.object({ at: number, refused: maybeFlag, trusted: maybeFlag, keyless: maybeFlag }),
  detector: z.object({
    histories: z.array(history),
    background: z.object({ trials: number, failures: counts }),
    watermarks: counts,
  }),
  toReview: z.array(scope),
  refilledDay: z.optional(number),
  stated: z.partialRecord(z.enum(LIMIT_KINDS), z.object({ value: number, at: number, configured })),
  google: z.optional(
    z.object({
      tier: z.enum(TIERS),
      rpd: z.optional(dailyLimit),
      rpm: z.optional(maybeNumber),
      tpm: z.optional(maybeNumber),
    }),
  ),
  scarceUntil: z.optional(number),
  servedAs: z.optional(text),
  retiresAt: maybeNumber,
  tally: z.nullable(tally),
  finished: z.nullable(tally),
});

const incident: Schema<Incident> = z.object({
  id: text,
  scope,
  version: number,
  openedAt: number,
  clearedAt: maybeNumber,
  endedAt: maybeNumber,
  relapses: number,
  recurs: maybeFlag,
  diagnosis,
  pattern: z.nullable(z.object({ share: number, periodMinutes: maybeNumber })),
  spans: z.array(z.object({ cause, from: number, until: maybeNumber, continues: maybeFlag })).check(z.minLength(1)),
  outages: z.array(z.object({ target: text, cause, source, from: number, until: maybeNumber, share: number })),
  overflow: maybeFlag,
  sparse: maybeFlag,
  ending: z.optional(z.enum(['unseen', 'removed'])),
  usualMs: z.nullable(z.tuple([number, number])),
  rampHeld: maybeFlag,
  updates: z.array(z.object({ kind: z.enum(UPDATE_KINDS), number, other: z.optional(cause) })),
  transitions: z.array(z.object({ at: number, from: state, to: state, reason: text, cause: z.optional(cause) })),
});

export const outboxEntry: Schema<OutboxEntry> = z.object({
  scope,
  incident: text,
  destination: text,
  version: number,
  seenUpdate: number,
  filedAs: maybeText,
  delivery: z.nullable(
    z.object({
      message: z.nullable(posted),
      summarised: maybeFlag,
      lastUpdate: number,
      notifiedAt: number,
      mentioned: z.optional(z.array(text)),
      acknowledged,
      mute: z.optional(z.object({ ...muteFields, cause, targets: z.array(text) })),
      cleared: maybeFlag,
      withheld: maybeFlag,
    }),
  ),
  paged: flag,
  published: z.optional(z.object({ count: number, lastUpdate: number, targets: z.array(text) })),
  owesOpening: maybeFlag,
  leaseUntil: number,
});

export const scopeState: Schema<ScopeState & { handover?: Handover }> = z.object({
  scope,
  state,
  incident: z.nullable(incident),
  settledAt: number,
  pastDurationsMs: z.array(number),
  handover: z.optional(z.object({ histories: z.array(history), entries: z.array(outboxEntry), leaseUntil: number })),
});

const mentions = z.array(z.custom<`${string} ${(typeof CAUSES)[number]}`>((value) => typeof value === 'string'));
const summary = z.optional(
  z.object({
    startedAt: number,
    lastAt: number,
    entries: z.array(
      z.object({
        scope,
        cause,
        targets: z.array(text),
        recoveryAt: maybeNumber,
        ended: flag,
        reminds: flag,
        version: number,
        title: z.optional(text),
        advice: z.optional(text),
      }),
    ),
    unlisted: number,
    calls: mentions,
    version: number,
    message: z.nullable(posted),
    shown: z.object({ version: number, calls: mentions }),
    acknowledgedBy: z.optional(text),
    replaces: z.optional(posted),
  }),
);

export const channelState: Schema<ChannelState> = z.object({
  recent: z.array(z.object({ key: text, at: number, summarised: flag, waiting: maybeFlag })),
  summaries: z.object({ failing: summary, recovered: summary }),
  leaseUntil: number,
});

export const feed: Schema<Feed> = z.object({
  unsent: z.array(anyObject<OutboundEvent>()),
  published: z.array(text),
  leaseUntil: number,
});

export const post: Schema<Post> = z.object({
  channel: text,
  message: z.nullable(anyObject<NonNullable<Post['message']>>()),
  announcement: z.nullable(anyObject<NonNullable<Post['announcement']>>()),
  leaseUntil: number,
});

export const probeRecord: Schema<ProbeRecord | null> = z.object({
  ...sample,
  latencyMs: number,
  requestId: maybeText,
  modelVersion: maybeText,
  error: maybeText,
});
export const tickRecord: Schema<TickRecord> = z.object({
  at: number,
  fingerprint: text,
  sweptAt: number,
  undelivered: number,
  unsentProbes: number,
  gaps: z.array(period),
});
export const reviewMark: Schema<ReviewMark> = z.object({
  requested: flag,
  run: text,
  startedAt: number,
  incidentIsOpen: flag,
});
export const filedIncident: Schema<Incident | null> = incident;
export const filedTally: Schema<{ target: string; tally: Tally } | null> = z.object({ target: text, tally });
export const reportMark = z.object({ doneWeek: maybeNumber, filedWeek: z.optional(number) });
export const mute: Schema<Mute> = z.object(muteFields);
export const claim = z.object({ leaseUntil: number, done: flag });
export const waits: Schema<Wait[]> = z.array(z.object({ lambda: text, service: text, since: number }));
export const clients: Schema<Clients> = z.object({
  minute: number,
  current: z.array(number),
  previous: z.array(number),
});
export const dashboardAccess: Schema<DashboardAccess> = z.object({ secret: text });
