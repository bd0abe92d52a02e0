import { DAY, MINUTE, startOfMinute } from '../../functions/common/time.ts';
import type { QuotaKind } from '../../functions/google/quotas.ts';
import { providerOf } from '../../functions/providers/provider.ts';
import type { Target } from '../../functions/targets/fleet.ts';
import type { Tier } from '../../functions/targets/limits.ts';
import type { FaultInjector, Met } from './fault-injector.ts';

/** Requests that an application tries, evenly spread. The list repeats, each value lasting `stepMinutes`. */
export interface Flow {
  project: string;
  model: string;
  /** Left out, the first of the model's. */
  location?: string | undefined;
  from: number;
  until: number;
  perMinute: number[];
  stepMinutes: number;
  inputTokens: number;
  key: string;
  /** The application reports its calls to the monitor. */
  reported: boolean;
}

export type TrueLimits = Pick<Target, 'rpd' | 'rpm' | 'tpm'>;

/** What Google knows of one target's clock minute. */
export interface MeteredMinute {
  at: number;
  tier: Tier;
  served: { requests: number; tokens: number };
  /** By a quota. */
  refused: { requests: number; tokens: number };
  exceeded: Partial<Record<QuotaKind | 'shared_capacity', number>>;
  /** Requests tried, by key. */
  keys: Record<string, number>;
}

/** The monitor reads two weeks of history, so no more is played. */
export const HISTORY_MS = 16 * DAY;
export const MONITOR_KEY = 'quota-canary';
const TIER_UP_TO_RPD: [Tier, number][] = [
  ['free', 250],
  ['tier1', 10_000],
  ['tier2', 100_000],
];

export function tierFor({ rpd }: TrueLimits): Tier {
  return rpd === 'unknown' ? 'tier1' : (TIER_UP_TO_RPD.find(([, most]) => Number(rpd) <= most)?.[0] ?? 'tier3');
}

/** Counts one target's requests against its true limits, and refuses what exceeds them. The monitor never sees this. */
export class QuotaMeter {
  readonly target: Target;
  limits: TrueLimits;
  tier: Tier;
  /** By the count of minutes since 1970, which as a small integer is quick to look up. */
  readonly #minutes = new Map<number, MeteredMinute>();
  /** When a day's last request was served, by the start of the day. */
  readonly ranOutAt = new Map<number, number>();
  /** Told what each request of a reporting application met. */
  onReported: (flow: Flow, at: number, met: Met | undefined) => void = () => undefined;
  readonly #flows: { flow: Flow; sent: number; owed: number }[];
  readonly #injector: FaultInjector;
  #today: { day: number; used: Partial<Record<Tier, number>> } = { day: 0, used: {} };
  #playedUntil: number;

  constructor(target: Target, limits: TrueLimits, tier: Tier, flows: Flow[], injector: FaultInjector, start: number) {
    this.target = target;
    this.limits = limits;
    this.tier = tier;
    this.#flows = flows.map((flow) => ({ flow, sent: 0, owed: 0 }));
    this.#injector = injector;
    this.#playedUntil = Math.max(start - HISTORY_MS, Math.min(...flows.map(({ from }) => from)));
  }

  get minutes(): Iterable<MeteredMinute> {
    return this.#minutes.values();
  }

  minuteAt(at: number): MeteredMinute | undefined {
    return this.#minutes.get(Math.floor(at / MINUTE));
  }

  /** Sends the applications' requests up to `now`, in order of time. */
  playUntil(now: number): void {
    while (this.#playedUntil < now) {
      const from = this.#playedUntil;
      const until = Math.min(now, startOfMinute(from) + MINUTE);
      const requests: [at: number, flow: Flow][] = [];
      for (const playing of this.#flows) {
        const { flow, owed } = playing;
        const [start, end] = [Math.max(from, flow.from), Math.min(until, flow.until)];
        if (start >= end) continue;
        const step = Math.floor((start - flow.from) / (flow.stepMinutes * MINUTE));
        const perMs = (flow.perMinute[step % flow.perMinute.length] ?? 0) / MINUTE;
        playing.owed += perMs * (end - start);
        for (; playing.sent + 0.5 < playing.owed; playing.sent++)
          requests.push([Math.floor(start + (playing.sent + 0.5 - owed) / perMs), flow]);
      }
      for (const [at, flow] of requests.sort(([a], [b]) => a - b)) {
        const met = this.#count(at, flow.inputTokens, flow.key, this.#injector.faultAt(this.target, at));
        if (flow.reported) this.onReported(flow, at, met);
      }
      this.#playedUntil = until;
    }
  }

  /** What one of the monitor's probes meets. `injected` is the fault, if any, that it has met already. */
  probe(at: number, injected: Met | undefined): Met | undefined {
    this.playUntil(at);
    return this.#count(at, 2, MONITOR_KEY, injected);
  }

  #count(at: number, tokens: number, key: string, injected: Met | undefined): Met | undefined {
    const {
      tier,
      limits: { rpd, rpm, tpm },
    } = this;
    const minute = this.minuteAt(at) ?? {
      at: startOfMinute(at),
      tier,
      served: { requests: 0, tokens: 0 },
      refused: { requests: 0, tokens: 0 },
      exceeded: {},
      keys: {},
    };
    this.#minutes.set(Math.floor(at / MINUTE), minute);
    minute.keys[key] = (minute.keys[key] ?? 0) + 1;
    const day = providerOf(this.target).quotaDay(at).from;
    if (this.#today.day !== day) this.#today = { day, used: {} };
    const used = this.#today.used[tier] ?? 0;
    const over =
      used >= Number(rpd)
        ? 'rpd'
        : rpm && minute.served.requests >= rpm
          ? 'rpm'
          : tpm && minute.served.tokens + tokens > tpm
            ? 'tpm'
            : undefined;
    const met = injected ?? (over && { cause: over });
    const quota = met && (['rpd', 'rpm', 'tpm', 'tpd', 'shared_capacity'] as const).find((kind) => kind === met.cause);
    if (quota) minute.exceeded[quota] = (minute.exceeded[quota] ?? 0) + 1;
    if (met && !quota) return met;
    const counts = met ? minute.refused : minute.served;
    counts.requests++;
    counts.tokens += tokens;
    if (!met) this.#today.used[tier] = used + 1;
    if (!met && used + 1 === rpd) this.ranOutAt.set(day, at);
    return met;
  }
}
