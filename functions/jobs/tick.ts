import { redact } from '../common/redact.ts';
import { HOUR, MINUTE, type Period, SECOND, WEEK } from '../common/time.ts';
import { messageOf } from '../common/usage-error.ts';
import { PARTITIONS } from '../store/layout.ts';
import type { TickRecord } from '../store/records.ts';
import { ONLY } from '../store/store.ts';
import type { Due, Key } from '../store/table.ts';
import type { Scope } from '../targets/fleet.ts';
import { STALE_TICK_MS } from '../targets/status.ts';
import type { Job, Queued } from './job.ts';
import type { Runtime } from './runtime.ts';

type Ticker = Pick<Runtime, 'fleet' | 'store' | 'queue' | 'fetch' | 'secret' | 'now' | 'log'>;

/** Two ticks can be almost two minutes apart. */
const LOOK_AHEAD_MS = 2 * MINUTE;
const INDEX_LAG_MS = 5 * SECOND;
/** A job this late has probably died. */
const OVERDUE_MS = 15 * SECOND;
const UNDELIVERED_MS = 5 * MINUTE;
const SWEEP_EVERY_MS = HOUR;
const GAPS_KEPT_MS = 3 * WEEK;
const MOST_GAPS = 60;

function jobFor({ pk, sk }: Key): Job {
  switch (pk) {
    case PARTITIONS.target:
      return { kind: 'probe', target: sk };
    case PARTITIONS.review:
    case PARTITIONS.scope:
      // A scope's own row is due only in format 1, where it has no mark to say so.
      return { kind: 'review', scope: sk as Scope, replan: pk === PARTITIONS.scope };
    case PARTITIONS.outbox:
      return { kind: 'send', id: sk };
    case PARTITIONS.feed:
      return { kind: 'forward', id: sk };
    case PARTITIONS.cloudProject:
      return { kind: 'usage', project: sk };
    case PARTITIONS.warning:
      return { kind: 'warn', target: sk };
    case PARTITIONS.channel:
      return { kind: 'summary', channel: sk };
    default:
      return pk === PARTITIONS.post ? { kind: 'post', id: sk } : { kind: 'report' };
  }
}

/** Each row is within sight of two ticks, and queueing it twice would nearly double the cost. */
function wasQueued(due: Due, lastTickAt: number, now: number): boolean {
  return due.at <= lastTickAt + LOOK_AHEAD_MS && due.setAt < lastTickAt - INDEX_LAG_MS && due.at > now - OVERDUE_MS;
}

function gapsAfter(last: TickRecord, now: number): Period[] {
  const stopped = last.at > 0 && now - last.at > STALE_TICK_MS ? [{ from: last.at + MINUTE, until: now }] : [];
  return [...last.gaps, ...stopped].filter(({ until }) => now - until < GAPS_KEPT_MS).slice(-MOST_GAPS);
}

async function heartbeat({ fleet, fetch, secret, log }: Ticker): Promise<void> {
  const setting = fleet.config.heartbeat;
  if (!setting) return;
  let url: string | undefined;
  try {
    url = 'url' in setting ? setting.url : (await secret(setting.variable))?.trim();
    if (!url) throw new Error('The variable that heartbeatUrl names is not set.');
    const response = await fetch(url, { signal: AbortSignal.timeout(3 * SECOND) });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
  } catch (error) {
    // The address is often the only secret of a heartbeat service, so it is never logged.
    log({ event: 'failure', what: 'heartbeat', error: redact(messageOf(error), [url]) });
  }
}

/** Queues what falls due in the next two minutes. After a restart, nothing that was queued before is still queued. */
export async function tick(runtime: Ticker, isRestart = false): Promise<void> {
  const { store, fleet } = runtime;
  const now = runtime.now();
  const [item, rows] = await Promise.all([store.ticks.open(ONLY), store.table.due(now + LOOK_AHEAD_MS)]);
  const last = item.value;
  // Once the clock has been put back, rows that it dated are out of the index's sight, and the sweep must find them.
  const restart = isRestart || item.isRewound;
  const toQueue = rows.filter(({ due }) => restart || !wasQueued(due, last.at, now));
  const jobs = toQueue.map((row): Queued => ({ job: jobFor(row), at: row.due.at, depth: 0 }));
  const { fingerprint } = fleet.config;
  const everything = restart || last.fingerprint !== fingerprint;
  const sweeps = everything || now - last.sweptAt >= SWEEP_EVERY_MS;
  if (sweeps) jobs.push({ job: { kind: 'sweep', everything }, at: now, depth: 0 });
  await runtime.queue.send(jobs);
  const waiting = rows.filter(({ due }) => now - (due.stuckSince ?? due.at) >= UNDELIVERED_MS);
  // Just after a stop, all is overdue because nothing ran.
  const stuck = waiting.filter(({ due }) => due.stuckSince || now - last.at < STALE_TICK_MS);
  const unsentProbes = stuck.filter(({ pk }) => pk === PARTITIONS.target || pk === PARTITIONS.cloudProject).length;
  const undelivered = stuck.length - unsentProbes;
  await item.tryWrite({
    value: {
      at: now,
      fingerprint,
      sweptAt: sweeps ? now : last.sweptAt,
      undelivered,
      unsentProbes,
      gaps: gapsAfter(last, now),
    },
  });
  runtime.log({ event: 'tick', due: jobs.length, undelivered, unsentProbes });
  if (waiting.length === 0) await heartbeat(runtime);
}
