import { groupBy } from '../common/lists.ts';
import { DAY, iso, MINUTE, type Period } from '../common/time.ts';
import { isBlindness } from '../detection/diagnosis.ts';
import { type PastOutage, readOutages } from '../incidents/past.io.ts';
import type { Reader } from '../jobs/runtime.ts';
import { ONLY } from '../store/store.ts';
import { formerTarget } from '../targets/fleet.ts';
import { emptyTargetState } from '../targets/state.ts';
import { STALE_TICK_MS } from '../targets/status.ts';
import type { TargetHistory } from './figures.ts';
import { weekBefore } from './schedule.ts';
import { longestWatchedGapMs } from './tally.ts';
import type { ReportedOutage } from './timeline.ts';

function forReport(
  { cause, source, from, until, share, incident: { id, diagnosis } }: PastOutage,
  now: number,
): ReportedOutage {
  const isLatest = cause === diagnosis.cause;
  return {
    cause,
    from,
    until: until ?? now,
    share,
    incident: id,
    isBlind: isBlindness({ cause, reply: { source } }),
    limit: isLatest && diagnosis.reply.source !== 'application' ? diagnosis.reply.limit : null,
    inferred: isLatest && diagnosis.basis === 'inferred',
  };
}

/** What the report on `week`, and its comparison with the week before, are made from. */
export async function readHistories(reader: Reader, week: Period): Promise<TargetHistory[]> {
  const { fleet, store } = reader;
  const now = reader.now();
  const { from } = weekBefore(week, fleet.config.timezone);
  // A week's tally is filed before it leaves its target's row, so this order cannot miss it.
  const states = await store.targets.all();
  const [filed, outages, traffic, tick] = await Promise.all([
    store.tallies.all({ from: iso(from - DAY), until: iso(week.from + DAY) }),
    readOutages(reader, from),
    store.traffic.all(),
    store.ticks.read(ONLY),
  ]);
  const tallies = groupBy(
    [...filed.values()].filter((row) => row !== null),
    ({ target }) => target,
  );
  const stopped =
    now - tick.at > STALE_TICK_MS && tick.at > 0 ? [...tick.gaps, { from: tick.at + MINUTE, until: now }] : tick.gaps;
  // Taking a failing model out of the config must not take its outage out of the report.
  const removed = [...outages].filter(
    ([id, own]) => !fleet.target(id) && own.some((one) => one.from < week.until && (one.until ?? now) > week.from),
  );
  return [...fleet.targets, ...removed.map(([id]) => formerTarget(fleet, id))].map((target) => {
    const { watchedFrom, tally, finished, probed, stated, retiresAt } = states.get(target.id) ?? emptyTargetState(now);
    const all = [...(tallies.get(target.id) ?? []).map((row) => row.tally), finished, tally].filter(
      (one) => one !== null,
    );
    return {
      target,
      watchedFrom,
      stopped,
      stated,
      retiresAt,
      tallies: [...new Map(all.map((one) => [one.week.from, one])).values()],
      sinceLastProbe:
        probed?.cause === 'ok' && now - probed.at <= longestWatchedGapMs(target)
          ? { from: probed.at, until: now }
          : null,
      outages: (outages.get(target.id) ?? []).map((outage) => forReport(outage, now)),
      usage: traffic.get(target.id)?.days ?? {},
    };
  });
}
