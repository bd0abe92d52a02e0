import type * as z from 'zod/mini';
import { DAY, HOUR, iso } from '../common/time.ts';
import { noClients } from '../gate/clients.ts';
import { noGoogleCounts } from '../google/counting.ts';
import { noCloudState } from '../google/project.ts';
import { emptyScopeState, type Incident } from '../incidents/incident.ts';
import type { Mutes } from '../notifications/audience.ts';
import { emptyChannel } from '../notifications/grouping.ts';
import { newEntry } from '../notifications/outbox.ts';
import type { Scope } from '../targets/fleet.ts';
import { emptyTargetState } from '../targets/state.ts';
import { noPastDays } from '../usage/past-days.ts';
import { emptyTraffic } from '../usage/traffic.ts';
import { noWarning } from '../usage/warning.ts';
import { Collection } from './collection.ts';
import { PARTITIONS } from './layout.ts';
import * as schemas from './schemas.ts';
import type { Table } from './table.ts';
import * as usageSchemas from './usage-schemas.ts';

const PROBES_KEPT_MS = 35 * DAY;
export const HISTORY_KEPT_MS = 400 * DAY;
/** The one row of a collection that has no other. */
export const ONLY = 'only';

type Schemas = typeof schemas & typeof usageSchemas;
type CollectionOf<Name extends keyof Schemas> = Collection<z.output<Schemas[Name]>>;

export interface Store {
  table: Table;
  targets: CollectionOf<'targetState'>;
  scopes: CollectionOf<'scopeState'>;
  /** By scope. */
  reviews: CollectionOf<'reviewMark'>;
  /** By incident, then destination. */
  outbox: CollectionOf<'outboxEntry'>;
  /** By receiver, then scope. */
  feeds: CollectionOf<'feed'>;
  channels: CollectionOf<'channelState'>;
  posts: CollectionOf<'post'>;
  /** The starts of the last week that was reported on, and of the last that was filed. */
  reports: CollectionOf<'reportMark'>;
  ticks: CollectionOf<'tickRecord'>;
  mutes: CollectionOf<'mute'>;
  /** By the time at which each ended. */
  incidents: CollectionOf<'filedIncident'>;
  /** By the start of the week, then the target. */
  tallies: CollectionOf<'filedTally'>;
  /** By the start of the week, then the target. */
  filedWeeks: CollectionOf<'filedTarget'>;
  traffic: CollectionOf<'traffic'>;
  googleCounts: CollectionOf<'googleCounts'>;
  pastDays: CollectionOf<'pastDays'>;
  warnings: CollectionOf<'warning'>;
  /** Both by project. */
  cloudProjects: CollectionOf<'cloudState'>;
  keyUse: CollectionOf<'keyUse'>;
  dashboard: CollectionOf<'dashboardAccess'>;
  /** Slack requests that are being acted on, or have been. */
  claims: CollectionOf<'claim'>;
  waits: CollectionOf<'waits'>;
  /** By send time. */
  probes(target: string): CollectionOf<'probeRecord'>;
  /** The clients that asked a gate that was not open. */
  clients(target: string): CollectionOf<'clients'>;
}

/** `onDamaged` hears of each row that a listing leaves out because it does not fit its schema. */
export function openStore(table: Table, now: () => number, onDamaged: (error: Error) => void): Store {
  const collection = <T>(
    pk: string,
    schema: z.ZodMiniType<T>,
    keepMs: number,
    empty: (id: string) => NoInfer<T>,
  ): Collection<T> => new Collection(pk, { table, now, keepMs, schema, empty, onDamaged });
  const none = (): null => null;
  return {
    table,
    targets: collection(PARTITIONS.target, schemas.targetState, HISTORY_KEPT_MS, () => emptyTargetState(now())),
    scopes: collection(PARTITIONS.scope, schemas.scopeState, HISTORY_KEPT_MS, (scope) =>
      emptyScopeState(scope as Scope),
    ),
    reviews: collection(PARTITIONS.review, schemas.reviewMark, HISTORY_KEPT_MS, () => ({
      requested: false,
      run: '',
      startedAt: 0,
      incidentIsOpen: false,
    })),
    outbox: collection(PARTITIONS.outbox, schemas.outboxEntry, HISTORY_KEPT_MS, () =>
      newEntry({ scope: 'target:', id: '' }, ''),
    ),
    feeds: collection(PARTITIONS.feed, schemas.feed, PROBES_KEPT_MS, () => ({
      unsent: [],
      published: [],
      leaseUntil: 0,
    })),
    channels: collection(PARTITIONS.channel, schemas.channelState, PROBES_KEPT_MS, emptyChannel),
    posts: collection(PARTITIONS.post, schemas.post, HISTORY_KEPT_MS, () => ({
      channel: '',
      message: null,
      announcement: null,
      leaseUntil: 0,
    })),
    reports: collection(PARTITIONS.report, schemas.reportMark, HISTORY_KEPT_MS, () => ({ doneWeek: null })),
    ticks: collection(PARTITIONS.tick, schemas.tickRecord, HISTORY_KEPT_MS, () => ({
      at: 0,
      fingerprint: '',
      sweptAt: 0,
      undelivered: 0,
      unsentProbes: 0,
      gaps: [],
    })),
    mutes: collection(PARTITIONS.mute, schemas.mute, PROBES_KEPT_MS, () => ({ until: 0, by: '', reason: '' })),
    incidents: collection(PARTITIONS.incident, schemas.filedIncident, HISTORY_KEPT_MS, none),
    tallies: collection(PARTITIONS.tally, schemas.filedTally, HISTORY_KEPT_MS, none),
    filedWeeks: collection(PARTITIONS.filedWeek, usageSchemas.filedTarget, HISTORY_KEPT_MS, none),
    traffic: collection(PARTITIONS.traffic, usageSchemas.traffic, PROBES_KEPT_MS, emptyTraffic),
    googleCounts: collection(PARTITIONS.googleCounts, usageSchemas.googleCounts, PROBES_KEPT_MS, () =>
      noGoogleCounts(),
    ),
    pastDays: collection(PARTITIONS.pastDays, usageSchemas.pastDays, PROBES_KEPT_MS, noPastDays),
    warnings: collection(PARTITIONS.warning, usageSchemas.warning, PROBES_KEPT_MS, () => noWarning()),
    cloudProjects: collection(PARTITIONS.cloudProject, usageSchemas.cloudState, PROBES_KEPT_MS, () => noCloudState()),
    keyUse: collection(PARTITIONS.keyUse, usageSchemas.keyUse, PROBES_KEPT_MS, () => ({ readAt: 0, days: {} })),
    dashboard: collection(PARTITIONS.dashboard, schemas.dashboardAccess, 100 * HISTORY_KEPT_MS, () => ({
      secret: '',
    })),
    claims: collection(PARTITIONS.claim, schemas.claim, DAY, () => ({ leaseUntil: 0, done: false })),
    waits: collection(PARTITIONS.wait, schemas.waits, HOUR, () => []),
    probes: (target) => collection(`${PARTITIONS.probe}#${target}`, schemas.probeRecord, PROBES_KEPT_MS, none),
    clients: (target) => collection(`${PARTITIONS.client}#${target}`, schemas.clients, HOUR, noClients),
  };
}

export function filingKey({ endedAt, id }: Incident): string {
  return `${iso(endedAt)} ${id}`;
}

export async function mutesInForce(store: Store, now: number): Promise<Mutes> {
  return new Map([...(await store.mutes.all())].filter(([, mute]) => mute.until > now));
}

/** The incidents that have not been filed yet: of some scopes, or of all. */
export async function readIncidents(store: Store, scopes?: Scope[]): Promise<Incident[]> {
  const states = scopes
    ? await Promise.all(scopes.map((scope) => store.scopes.read(scope)))
    : [...(await store.scopes.all()).values()];
  return states.flatMap(({ incident }) => incident ?? []);
}
