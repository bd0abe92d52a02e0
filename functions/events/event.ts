import { createHash } from 'node:crypto';
import { WEEK } from '../common/time.ts';
import type { Cause } from '../detection/causes.ts';
import type { Link } from '../notifications/messages/links.ts';
import type { Scope } from '../targets/fleet.ts';

/** The stack's SNS topic, under the name that stored entries have for it. */
export const TOPIC = 'pager';
/** The destinations that are sent events, as Slack's channels are sent messages. */
export const RECEIVERS = [TOPIC, 'pagerduty', 'webhook'] as const;
export type Receiver = (typeof RECEIVERS)[number];

export interface Subject {
  title: string;
  targets: string[];
  links: Link[];
  /** Only the webhook is told of what is muted. */
  muted?: boolean;
}

export interface IncidentFacts extends Subject {
  /** The same for all the events of one incident. */
  incident: string;
  /** `null` in a test. */
  cause: Cause | null;
  since: string;
  recoveryAt: string | null;
}

interface EventOf<Type, Data> {
  id: string;
  at: number;
  type: Type;
  data: Data;
}

export type IncidentEvent = EventOf<
  'incident.opened' | 'incident.changed' | 'incident.recovered' | 'test',
  IncidentFacts
>;
export type OutboundEvent = IncidentEvent | EventOf<'quota.warning' | 'quota.warning_ended', Subject>;

/** The events about one scope that one receiver has yet to take, oldest first. */
export interface Feed {
  unsent: OutboundEvent[];
  /** The ids of the latest events, so that one which is published twice is sent once. */
  published: string[];
  leaseUntil: number;
}

const IDS_KEPT = 20;
/** Keeps the row below DynamoDB's 400 KB. */
const MOST_UNSENT_BYTES = 300_000;

export function isReceiver(destination: string): destination is Receiver {
  return RECEIVERS.includes(destination as Receiver);
}

export function feedId(receiver: Receiver, scope: Scope): string {
  return `${receiver} ${scope}`;
}

export function receiverOf(id: string): Receiver {
  return id.slice(0, id.indexOf(' ')) as Receiver;
}

/** Short and plain, and the same whenever it is made from the same parts. */
export function idFrom(...parts: (string | number)[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
}

/** `undefined` if the feed has had this event already. What a receiver has refused for a week is given up. */
export function withEvent(feed: Feed, event: OutboundEvent): Feed | undefined {
  if (feed.published.includes(event.id)) return undefined;
  const unsent = [...feed.unsent.filter(({ at }) => event.at - at < WEEK), event];
  while (Buffer.byteLength(JSON.stringify(unsent)) > MOST_UNSENT_BYTES) unsent.shift();
  return { ...feed, unsent, published: [...feed.published, event.id].slice(-IDS_KEPT) };
}

/** A receiver that will not take one kind of event, such as warnings, still gets the other kind. Each kind keeps its order. */
export function withKindLast(feed: Feed, { type }: OutboundEvent): Feed {
  const isAlike = (event: OutboundEvent): number => Number(event.type.split('.')[0] === type.split('.')[0]);
  return { ...feed, unsent: feed.unsent.toSorted((a, b) => isAlike(a) - isAlike(b)) };
}

/** A POST of JSON. */
export interface EventRequest {
  url: string;
  headers: Record<string, string>;
  body: string;
}
