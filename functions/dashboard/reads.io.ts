import { HISTORY_DAYS } from '../commands/messages/target.ts';
import { groupBy } from '../common/lists.ts';
import { Memo } from '../common/memo.ts';
import { DAY, iso, MINUTE, type Period } from '../common/time.ts';
import { type PastOutage, readOutages } from '../incidents/past.io.ts';
import type { Reader } from '../jobs/runtime.ts';
import { readReport } from '../report/report.io.ts';
import type { WeeklyReport } from '../report/report.ts';
import type { Target } from '../targets/fleet.ts';
import { coversAll, scopesOf } from '../targets/fleet.ts';
import type { Overview, StatusWithUsage } from '../targets/overview.ts';
import { readOverview } from '../targets/status.io.ts';
import { readProjectFacts } from '../usage/usage.io.ts';
import type { TargetView } from './pages/target.ts';
import { overviewRefreshMs } from './refresh.ts';

/** Up to this many targets, a read is too quick to be worth sharing. */
const MOST_READ_AFRESH = 100;
/** An incident stays on its scope's row for longer than this, so none can come and go unseen. */
const PAST_KEPT_MS = 10 * MINUTE;

/** A fault of the whole project is each model's, even one that was not seen to meet it. Another's outages stand in there. */
function ownOutages({ id }: Target, byTarget: Map<string, PastOutage[]>): PastOutage[] {
  const byIncident = groupBy([...byTarget.values()].flat(), ({ incident }) => incident);
  return [...byIncident]
    .flatMap(([{ scope }, all]) => {
      const witness = !coversAll(scope) || all.some(({ target }) => target === id) ? id : all[0]?.target;
      return all.filter(({ target }) => target === witness);
    })
    .sort((a, b) => a.from - b.from);
}

/** What the pages and the status routes of one process read. Tabs, scrapes and each letter of a filter share it. */
export class SharedReads {
  readonly #overviews = new Memo<Overview>();
  readonly #outages = new Memo<PastOutage[]>();
  readonly #reports = new Memo<WeeklyReport>();

  overview(reader: Reader): Promise<Overview> {
    const { targets, config } = reader.fleet;
    const keepMs = targets.length > MOST_READ_AFRESH ? overviewRefreshMs(targets.length) / 4 : 0;
    return this.#overviews.get(config.fingerprint, reader.now(), keepMs, () => readOverview(reader, targets));
  }

  report(reader: Reader, week: Period): Promise<WeeklyReport> {
    const { targets, config } = reader.fleet;
    const keepMs = targets.length > MOST_READ_AFRESH ? MINUTE : 0;
    return this.#reports.get(`${config.fingerprint} ${week.from}`, reader.now(), keepMs, () =>
      readReport(reader, week),
    );
  }

  async target(reader: Reader, target: Target): Promise<TargetView> {
    const now = reader.now();
    const [overview, factsOf, probes] = await Promise.all([
      readOverview(reader, [target]),
      readProjectFacts(reader, [target]),
      reader.store.probes(target.id).all({ from: iso(now - DAY) }),
    ]);
    const live = overview.incidents.map(({ id, version }) => `${id} ${version}`);
    const outages = await this.#outages.get(`${target.id} ${live}`, now, PAST_KEPT_MS, async () =>
      ownOutages(target, await readOutages(reader, now - HISTORY_DAYS * DAY, scopesOf(target))),
    );
    return {
      overview,
      status: { ...(overview.statuses[0] as StatusWithUsage), ...factsOf(target) },
      probes: [...probes.values()].flatMap((probe) => (probe?.source === 'probe' ? probe : [])),
      outages,
    };
  }
}
