import { unique } from '../common/lists.ts';
import { MINUTE, SECOND } from '../common/time.ts';
import type { Cause } from '../detection/causes.ts';
import type { Scope } from '../targets/fleet.ts';
import type { Posted } from './outbox.ts';

export type Direction = 'failing' | 'recovered';

export interface Entry {
  scope: Scope;
  cause: Cause;
  /** What its own alert would have led with. */
  title?: string;
  advice?: string;
  targets: string[];
  recoveryAt: number | null;
  ended: boolean;
  /** It has been in an earlier summary, and nobody has acknowledged it. */
  reminds: boolean;
  /** The summary's version when this was written. */
  version: number;
}

type Mention = `${string} ${Cause}`;

/** One message that stands for many. */
export interface Summary {
  startedAt: number;
  lastAt: number;
  entries: Entry[];
  /** Entries past the most that one item can hold. */
  unlisted: number;
  /** Whom to mention, and for which cause. Each is mentioned once. */
  calls: Mention[];
  version: number;
  message: Posted | null;
  shown: { version: number; calls: Mention[] };
  acknowledgedBy?: string;
  /** The summary before it, which is no longer kept true, and must say so. */
  replaces?: Posted;
}

/** How busy one channel is. */
export interface ChannelState {
  /** Openings and recoveries. One that is `waiting` came past the limit, and may yet have company. */
  recent: { key: string; at: number; summarised: boolean; waiting?: boolean }[];
  summaries: Partial<Record<Direction, Summary>>;
  leaseUntil: number;
}

const GROUPING_WINDOW_MS = 5 * MINUTE;
/** Entries gather this long before a send, which keeps a flood far inside Slack's rate limits. */
export const GATHER_MS = 10 * SECOND;
const MOST_MESSAGES = 5;
const MOST_ENTRIES = 400;
const MOST_MENTIONS = 50;

export function mentionsIn(calls: Mention[]): string[] {
  return unique(calls.map((call) => call.slice(0, call.indexOf(' '))));
}

export function emptyChannel(): ChannelState {
  return { recent: [], summaries: {}, leaseUntil: 0 };
}

export function isStale(summary: Summary | undefined): summary is Summary {
  return summary !== undefined && (summary.shown.version < summary.version || summary.replaces !== undefined);
}

function withEntry(
  earlier: Summary | undefined,
  entry: Omit<Entry, 'version'>,
  mentions: string[],
  now: number,
): Summary {
  const continues = earlier && (now - earlier.lastAt < GROUPING_WINDOW_MS || isStale(earlier));
  const shown = { version: 0, calls: [] };
  const replaces = earlier?.entries.some(({ ended }) => !ended) ? (earlier.message ?? undefined) : undefined;
  const summary: Summary = continues
    ? earlier
    : { startedAt: now, lastAt: now, entries: [], unlisted: 0, calls: [], version: 0, message: null, shown, replaces };
  const version = summary.version + 1;
  const others = summary.entries.filter(({ scope }) => scope !== entry.scope);
  const fits = others.length < MOST_ENTRIES;
  const calls = mentions.map((id): Mention => `${id} ${entry.cause}`);
  return {
    ...summary,
    lastAt: now,
    version,
    entries: fits ? [...others, { ...entry, version }] : others,
    unlisted: summary.unlisted + (fits ? 0 : 1),
    calls: unique([...summary.calls, ...calls]).slice(0, MOST_MENTIONS),
    // An acknowledgement covers only what was listed then.
    acknowledgedBy: undefined,
    shown: {
      ...summary.shown,
      calls: summary.shown.calls.filter((call) => !(summary.acknowledgedBy && calls.includes(call))),
    },
  };
}

/** Keeps a summary true of a scope whose later news went elsewhere. */
function withoutScope(summary: Summary | undefined, scope: Scope, ended: boolean): Summary | undefined {
  if (!summary?.entries.some((entry) => entry.scope === scope && entry.ended !== ended)) return summary;
  const entries = summary.entries.map((entry) => (entry.scope === scope ? { ...entry, ended } : entry));
  return { ...summary, entries, version: summary.version + 1 };
}

/** Whether it gets a message of its own, a line in a summary, or must wait until a time to see if others follow. */
export type Placement = 'own' | 'summary' | { waitUntil: number };

function placementOf({ recent }: ChannelState, key: string, now: number): Placement {
  const own = recent.find((event) => event.key === key);
  if (!own && recent.length < MOST_MESSAGES) return 'own';
  const at = own?.at ?? now;
  const hasCompany = recent.some(
    (event) => event !== own && (event.summarised || event.waiting) && Math.abs(event.at - at) <= GATHER_MS,
  );
  if (hasCompany) return 'summary';
  return now < at + GATHER_MS ? { waitUntil: at + GATHER_MS } : 'own';
}

/**
 * Places an opening or a recovery. Past five in five minutes, those that come together join a summary, unless they are
 * of a paged project. Asking again with the same `key` gives the same answer.
 */
export function admit(
  channel: ChannelState,
  { key, entry, mentions, pages }: { key: string; entry: Omit<Entry, 'version'>; mentions: string[]; pages: boolean },
  now: number,
): { channel: ChannelState; placement: Placement } {
  const recent = channel.recent.filter(({ at }) => now - at < GROUPING_WINDOW_MS);
  const earlier = recent.find((event) => event.key === key);
  if (earlier && !earlier.waiting) return { channel, placement: earlier.summarised ? 'summary' : 'own' };
  const placement = pages ? 'own' : entry.reminds ? 'summary' : placementOf({ ...channel, recent }, key, now);
  const [summarised, waiting] = [placement === 'summary', typeof placement === 'object' || undefined];
  const summaries = {
    failing: withoutScope(channel.summaries.failing, entry.scope, entry.ended),
    recovered: withoutScope(channel.summaries.recovered, entry.scope, entry.ended),
  };
  const direction = entry.ended ? 'recovered' : 'failing';
  if (summarised) summaries[direction] = withEntry(channel.summaries[direction], entry, mentions, now);
  const events = [...recent.filter((event) => event !== earlier), { key, at: earlier?.at ?? now, summarised, waiting }];
  // A flood is not listed: the last few show that it goes on, and the first that a waiting one has company.
  const firstSummarised = events.find(
    (event) => event.summarised && events.some((other) => other.waiting && event.at >= other.at),
  );
  const kept = events.filter(
    (event, index) => event.waiting || event === firstSummarised || index >= events.length - 2 * MOST_MESSAGES,
  );
  return { channel: { ...channel, recent: kept, summaries }, placement };
}
