import { HOUR, SECOND } from '../../functions/common/time.ts';
import { evenIntervalMs } from '../../functions/probing/budget.ts';
import { FaultInjector } from '../../infra/sandbox/fault-injector.ts';
import { seededRandom } from '../../infra/sandbox/random.ts';

// Models of other monitors' rules, not the programs themselves.
export const BASELINES = {
  'first-failure': { failures: 1, successes: 1 },
  'three-failures': { failures: 3, successes: 2 },
  'quick-retries': { failures: 3, successes: 1, retryMs: 20 * SECOND },
};

/** The timeline of a monitor that probes at a fixed interval. Its quick retries are free, which favours it. */
export function runBaseline(rule, scenario, seed) {
  const random = seededRandom(seed);
  const injector = new FaultInjector(scenario.faults, scenario.noise, seed + 1);
  const end = scenario.start + scenario.hours * HOUR;
  const moments = [];
  for (const target of scenario.config.targets.filter(({ probe }) => probe)) {
    const intervalMs = evenIntervalMs(target);
    let [down, against] = [false, 0];
    for (let slot = scenario.start + random() * intervalMs; slot < end; slot += intervalMs) {
      for (let at = Math.round(slot); ; at += rule.retryMs) {
        const met = injector.meet(target, at);
        against = Boolean(met) === down ? 0 : against + 1;
        if (against === (down ? rule.successes : rule.failures)) {
          [down, against] = [!down, 0];
          moments.push({
            at,
            type: down ? 'alert' : 'resolved',
            targets: [target.id],
            cause: met?.cause,
            recoveryAt: null,
          });
        }
        if (!rule.retryMs || down || against === 0) break;
      }
    }
  }
  return moments.toSorted((a, b) => a.at - b.at);
}
