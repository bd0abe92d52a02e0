import { groupBy } from '../common/lists.ts';
import { DAY, iso, MINUTE, type Period } from '../common/time.ts';
import { isBlindness } from '../detection/diagnosis.ts';
import { type PastOutage, readOutages } from '../incidents/past.io.ts';
import type { Reader } from '../jobs/runtime.ts';
import { ONLY } from '../store/store.ts';
import { formerTarget } from '../targets/fleet.ts';
import { resolveTarget } from '../targets/limits.ts';
import { emptyTargetState } from '../targets/state.ts';
import { STALE_TICK_MS } from '../targets/status.ts';
import { noPastDays, seriesOf, withDays } from '../usage/past-days.ts';
import { FRESH_USAGE_MS } from '../usage/usage.ts';
import type { TargetHistory } from './figures.ts';
import { readFiledWeek } from './filed-week.io.ts';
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
  const [filed, outages, tick, traffic, google, pastDays, keyUse, cloudStates, filedWeek] = await Promise.all([
    store.tallies.all({ from: iso(from - DAY), until: iso(week.from + DAY) }),
    readOutages(reader, from),
    store.ticks.read(ONLY),
    store.traffic.all(),
    store.googleCounts.all(),
    store.pastDays.all(),
    store.keyUse.all(),
    store.cloudProjects.all(),
    readFiledWeek(reader, week),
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
  const ids =
    filedWeek.size > 0 ? [...filedWeek.keys()] : [...fleet.targets.map(({ id }) => id), ...removed.map(([id]) => id)];
  return ids.map((id) => {
    const target = fleet.target(id) ?? formerTarget(fleet, id);
    const state = states.get(target.id) ?? emptyTargetState(now);
    const { watchedFrom, tally, finished, probed, stated, retiresAt } = state;
    const past = pastDays.get(target.id) ?? noPastDays();
    const [counted, reported] = [google.get(target.id), traffic.get(target.id)?.counts];
    const days = {
      google: withDays(past.google, counted?.days ?? [], now),
      applications: withDays(past.applications, reported?.days ?? [], now),
    };
    const all = [...(tallies.get(target.id) ?? []).map((row) => row.tally), finished, tally].filter(
      (one) => one !== null,
    );
    return {
      // A limit that one reply stated is reported apart, and does not change what the week is measured against.
      target: { ...resolveTarget(target, { google: state.google, stated: {} }, now), ...filedWeek.get(id)?.limits },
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
      // Today is Google's as long as its figures keep coming.
      usage: seriesOf(
        days,
        counted && now - counted.asOf < FRESH_USAGE_MS ? Number.POSITIVE_INFINITY : (counted?.asOf ?? 0),
      ),
      keyUse: keyUse.get(target.project) ?? null,
      filed: filedWeek.get(target.id) ?? null,
      isBilled: target.billingAccount !== null || (cloudStates.get(target.project)?.isBilled ?? false),
    };
  });
}
