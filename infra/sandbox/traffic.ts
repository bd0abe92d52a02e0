import { groupBy, unique } from '../../functions/common/lists.ts';
import { iso, MINUTE, startOfMinute } from '../../functions/common/time.ts';
import { providerOf } from '../../functions/providers/provider.ts';
import type { Target } from '../../functions/targets/fleet.ts';
import { servedName } from '../../functions/targets/fleet.ts';
import { TIERS } from '../../functions/targets/limits.ts';
import type { Fault, FaultInjector, Met } from './fault-injector.ts';
import { hits } from './fault-injector.ts';
import { refusalFor } from './gemini-replies.ts';
import { GoogleCloudStandIn } from './google-cloud.ts';
import type { Quirks } from './metric-series.ts';
import { type Flow, MONITOR_KEY, QuotaMeter, type TrueLimits, tierFor } from './quota-meter.ts';

export interface TrafficSetting {
  traffic?: Flow[];
  /** By target, where they are not the config's. */
  limits?: Record<string, Partial<TrueLimits>>;
  quirks?: Partial<Quirks>;
}

/** One body of a report to the monitor. */
export interface Report {
  project: string;
  count: number;
  inputTokens: number;
}

/** Refusals this close together are one spell. */
const SAME_SPELL_MS = 90 * MINUTE;

/** The applications of a scenario, the quotas that they share with the probes, and Google Cloud's view of both. */
export class Traffic {
  readonly meters = new Map<string, QuotaMeter>();
  readonly google: GoogleCloudStandIn;
  readonly #reports = new Map<string, Report>();

  constructor(
    targets: Target[],
    { traffic = [], limits = {}, quirks }: TrafficSetting,
    injector: FaultInjector,
    now: () => number,
  ) {
    const flows = groupBy(traffic, (flow) => targets.find((target) => hits(flow, target))?.id);
    const limitsOf = ({ id, rpd, rpm, tpm }: Target): TrueLimits => ({ rpd, rpm, tpm, ...limits[id] });
    const start = now();
    for (const siblings of groupBy(targets, ({ project }) => project).values()) {
      const tier = TIERS.findLast((one) => siblings.some((target) => tierFor(limitsOf(target)) === one)) ?? 'tier1';
      for (const target of siblings.filter(({ id, cloudProject }) => cloudProject || flows.has(id) || limits[id])) {
        const meter = new QuotaMeter(target, limitsOf(target), tier, flows.get(target.id) ?? [], injector, start);
        meter.onReported = (flow, at, met) => at >= start && this.#note(meter, flow, at, met);
        this.meters.set(target.id, meter);
      }
    }
    const keysOf = ({ target }: QuotaMeter): string[] =>
      unique([MONITOR_KEY, ...(flows.get(target.id) ?? []).map(({ key }) => key)]);
    this.google = new GoogleCloudStandIn(() => [...this.meters.values()], keysOf, now);
    Object.assign(this.google.quirks, quirks);
  }

  #note({ target, limits }: QuotaMeter, flow: Flow, at: number, met: Met | undefined): void {
    const name = `${target.id} ${flow.key} ${startOfMinute(at)} ${met?.cause}`;
    const first = (): Report => {
      const { project, model } = target;
      const reply = met ? refusalFor(met, { model, provider: target.provider, ...limits }, '', at) : { status: 200 };
      return Object.assign({ project, count: 0, inputTokens: 0 }, reply, {
        model: servedName(target),
        service: flow.key,
        at: iso(at),
      });
    };
    const report = this.#reports.get(name) ?? first();
    // Like the client, successes keep their earliest time and refusals their latest.
    Object.assign(
      report,
      { count: report.count + 1, inputTokens: report.inputTokens + flow.inputTokens },
      met && { at: iso(at) },
    );
    this.#reports.set(name, report);
  }

  /** What the reporting applications have seen since they last reported. */
  takeReports(now: number): Report[] {
    for (const meter of this.meters.values()) meter.playUntil(now);
    const reports = [...this.#reports.values()];
    this.#reports.clear();
    return reports;
  }

  /** The spells in which traffic met a limit, as the faults that they amount to. */
  spells(from: number, until: number): Fault[] {
    return [...this.meters.values()].flatMap((meter) => {
      meter.playUntil(until);
      const { project, model } = meter.target;
      const spells: Fault[] = [];
      for (const at of meter.ranOutAt.values())
        if (at >= from)
          spells.push({ cause: 'rpd', project, model, from: at, until: providerOf(meter.target).quotaDay(at).until });
      for (const { at, exceeded, keys } of meter.minutes) {
        const cause = exceeded.tpm ? 'tpm' : exceeded.rpm ? 'rpm' : undefined;
        if (!cause || at < from || Object.keys(keys).every((key) => key === MONITOR_KEY)) continue;
        const last = spells.findLast((spell) => spell.cause === cause && at - spell.until < SAME_SPELL_MS);
        if (last) last.until = at + MINUTE;
        else spells.push({ cause, project, model, from: at, until: at + MINUTE });
      }
      return spells;
    });
  }
}
