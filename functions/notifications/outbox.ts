import { createHash } from 'node:crypto';
import { type Cause, needsPerson } from '../detection/causes.ts';
import { type Incident, updateNumber } from '../incidents/incident.ts';
import type { Message } from '../slack/blocks.ts';
import type { Scope } from '../targets/fleet.ts';

/** A message in Slack, and a digest of what it shows. */
export interface Posted {
  channel: string;
  ts: string;
  digest: string;
}

export interface Mute {
  until: number;
  by: string;
  reason: string;
}

/** What one channel has been told of an incident, and what people there have pressed. */
export interface Delivery {
  message: Posted | null;
  /** It has appeared in a summary. */
  summarised?: boolean;
  /** The number of the last thread update that was passed on. */
  lastUpdate: number;
  /** When people were last called to it. */
  notifiedAt: number;
  mentioned?: string[];
  acknowledged?: { by: string; at: number };
  /** From the alert's button, for the fault and the targets that it had then. */
  mute?: Mute & { cause: Cause; targets: string[] };
  /** It has been told that its own targets pass, while others still fail. */
  cleared?: boolean;
  /** A mute kept a notification from the channel. */
  withheld?: boolean;
}

/** What is owed to one destination about one incident. Its row is due for as long as anything is. */
export interface OutboxEntry {
  scope: Scope;
  incident: string;
  destination: string;
  /** The incident's version when this was last marked as due, and its last thread update then. */
  version: number;
  seenUpdate: number;
  /** Where the incident is kept once it has left its scope's row. */
  filedAs: string | null;
  delivery: Delivery | null;
  /** The paging service holds the incident open. */
  paged: boolean;
  /** Of a receiver: how many events it has been given, the last thread update among them, and the targets that they were about. */
  published?: { count: number; lastUpdate: number; targets: string[] };
  /** It was firing when first seen, and a paging service's sender has yet to look at it. */
  owesOpening?: boolean;
  leaseUntil: number;
}

export const NOTHING_DELIVERED: Delivery = { message: null, lastUpdate: 0, notifiedAt: 0 };

export function entryId(incidentId: string, destination: string): string {
  return `${incidentId} ${destination}`;
}

export function newEntry({ scope, id }: Pick<Incident, 'scope' | 'id'>, destination: string): OutboxEntry {
  return {
    scope,
    incident: id,
    destination,
    version: 0,
    seenUpdate: 0,
    filedAs: null,
    delivery: null,
    paged: false,
    leaseUntil: 0,
  };
}

/** The entry once it has seen a newer version of its incident. An acknowledgement was of the trouble as it was then. */
export function withIncident(entry: OutboxEntry, incident: Incident): OutboxEntry {
  const isNew = (kind: 'relapse' | 'cause'): boolean => updateNumber(incident, kind) > entry.seenUpdate;
  const isWorse = isNew('relapse') || (isNew('cause') && needsPerson(incident.diagnosis.cause));
  const delivery = isWorse && entry.delivery ? { ...entry.delivery, acknowledged: undefined } : entry.delivery;
  return { ...entry, delivery, version: incident.version, seenUpdate: incident.updates.at(-1)?.number ?? 0 };
}

export function digestOf({ text, blocks }: Message): string {
  return createHash('sha256')
    .update(JSON.stringify([text, blocks]))
    .digest('base64')
    .slice(0, 12);
}
