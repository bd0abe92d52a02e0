import { HOUR, SECOND } from '../../functions/common/time.ts';
import { evenIntervalMs } from '../../functions/probing/budget.ts';
import { FaultInjector } from '../../infra/sandbox/fault-injector.ts';
import { seededRandom } from '../../infra/sandbox/random.ts';

// Models of other monitors' rules, not the programs themselves.
const inARow = (failures, passes) => (latest, down) =>
  down ? latest.slice(-passes).some(Boolean) : latest.length >= failures && latest.slice(-failures).every(Boolean);

/** `isDown` is given the latest outcomes, with a failure as `true`, and whether the alert is open. */
export const BASELINES = {
  'three-failures': { isDown: inARow(3, 2) },
  'quick-retries': { isDown: inARow(3, 1), retryMs: 20 * SECOND },
  'four-in-twenty': { isDown: (latest, down) => latest.filter(Boolean).length >= (down ? 2 : 4) },
};

/** The timeline of a monitor that probes at a fixed interval. Its quick retries are free, which favours it. */
export function runBaseline(rule, scenario, seed) {
  const random = seededRandom(seed);
  const injector = new FaultInjector(scenario.faults, scenario.noise, seed + 1);
  const end = scenario.start + scenario.hours * HOUR;
  const moments = [];
  for (const target of scenario.config.targets.filter(({ probe }) => probe)) {
    const intervalMs = evenIntervalMs(target);
    let [down, latest] = [false, []];
    for (let slot = scenario.start + random() * intervalMs; slot < end; slot += intervalMs) {
      for (let at = Math.round(slot); ; at += rule.retryMs) {
        const met = injector.meet(target, at);
        latest = [...latest.slice(-19), Boolean(met)];
        if (rule.isDown(latest, down) !== down) {
          down = !down;
          moments.push({
            at,
            type: down ? 'alert' : 'resolved',
            targets: [target.id],
            cause: met?.cause,
            recoveryAt: null,
          });
        }
        if (!rule.retryMs || down || !met) break;
      }
    }
  }
  return moments.toSorted((a, b) => a.at - b.at);
}
