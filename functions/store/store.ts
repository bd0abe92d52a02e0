import { DAY, HOUR } from '../common/time.ts';
import { emptyWatch, type Mute, type Watch } from '../incidents/model.ts';
import type { Mutes } from '../notifications/audience.ts';
import { type ChannelState, emptyChannel } from '../notifications/grouping.ts';
import type { Tally } from '../report/tally.ts';
import type { Scope } from '../targets/fleet.ts';
import { emptyTargetState, type TargetState } from '../targets/state.ts';
import { emptyTraffic, type Traffic } from '../usage/traffic.ts';
import { Collection } from './collection.ts';
import type { IncidentRecord, Post, ProbeRecord, TickRecord } from './records.ts';
import type { Table } from './table.ts';

const PROBES_KEPT_MS = 35 * DAY;
const HISTORY_KEPT_MS = 400 * DAY;
/** The one row of a collection that has no other. */
export const ONLY = 'only';

export interface Store {
  table: Table;
  targets: Collection<TargetState>;
  watches: Collection<Watch>;
  channels: Collection<ChannelState>;
  posts: Collection<Post>;
  /** The start of the last week that was reported on. */
  reports: Collection<{ doneWeek: number | null }>;
  ticks: Collection<TickRecord>;
  mutes: Collection<Mute>;
  /** By the time at which each ended. */
  incidents: Collection<IncidentRecord | null>;
  /** By the start of the week, then the target. */
  tallies: Collection<{ target: string; tally: Tally } | null>;
  traffic: Collection<Traffic>;
  /** Slack requests that are being acted on, or have been. */
  claims: Collection<{ leaseUntil: number; done: boolean }>;
  /** By send time. */
  probes(target: string): Collection<ProbeRecord | null>;
  /** The clients that asked a gate that was not open, by minute. */
  clients(target: string): Collection<string>;
}

export function openStore(table: Table, now: () => number): Store {
  const collection = <T>(pk: string, keepMs: number, empty: (id: string) => T): Collection<T> =>
    new Collection(pk, { table, now, keepMs, empty });
  return {
    table,
    targets: collection('target', HISTORY_KEPT_MS, emptyTargetState),
    watches: collection('watch', HISTORY_KEPT_MS, (scope) => emptyWatch(scope as Scope)),
    channels: collection('channel', PROBES_KEPT_MS, emptyChannel),
    posts: collection<Post>('post', HISTORY_KEPT_MS, () => ({ channel: '', message: null, told: null, leaseUntil: 0 })),
    reports: collection<{ doneWeek: number | null }>('report', HISTORY_KEPT_MS, () => ({ doneWeek: null })),
    ticks: collection<TickRecord>('tick', HISTORY_KEPT_MS, () => ({
      at: 0,
      fingerprint: '',
      sweptAt: 0,
      undelivered: 0,
      gaps: [],
    })),
    mutes: collection('mute', PROBES_KEPT_MS, () => ({ until: 0, by: '', reason: '' })),
    incidents: collection<IncidentRecord | null>('incident', HISTORY_KEPT_MS, () => null),
    tallies: collection<{ target: string; tally: Tally } | null>('tally', HISTORY_KEPT_MS, () => null),
    traffic: collection('traffic', PROBES_KEPT_MS, emptyTraffic),
    claims: collection<{ leaseUntil: number; done: boolean }>('claim', DAY, () => ({ leaseUntil: 0, done: false })),
    probes: (target) => collection<ProbeRecord | null>(`probe#${target}`, PROBES_KEPT_MS, () => null),
    clients: (target) => collection(`client#${target}`, HOUR, () => ''),
  };
}

export async function mutesInForce(store: Store, now: number): Promise<Mutes> {
  return new Map([...(await store.mutes.all())].filter(([, mute]) => mute.until > now));
}

export async function readWatches(store: Store, scopes: Scope[]): Promise<Watch[]> {
  return Promise.all(scopes.map((scope) => store.watches.read(scope)));
}
