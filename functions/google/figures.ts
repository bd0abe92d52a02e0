import { groupBy } from '../common/lists.ts';
import { sum } from '../common/numbers.ts';
import { DAY, HOUR, MINUTE, type Period, SECOND, startOfHour, startOfMinute } from '../common/time.ts';
import { TIERS, type Tier } from '../targets/limits.ts';
import { SHAPE_DAYS } from '../usage/past-days.ts';
import type { Family, QuotaKind } from './quotas.ts';

/** One series of Cloud Monitoring, or a part of one. */
export interface Figure {
  /** The quota's name for it. */
  model: string;
  family: Family;
  metric: 'usage' | 'exceeded';
  quota: QuotaKind;
  points: [at: number, value: number][];
}

/** What one read covers: by the hour up to `minutesFrom`, and then by the minute. Both start on a whole hour. */
export interface Window extends Period {
  minutesFrom: number;
}

/** One model's hour or minute, as Google counted it, which may include requests that it refused. */
export interface Step {
  at: number;
  requests: number;
  tokens: number;
  /** Requests that another tier served. */
  otherTiers: number;
  /** Refusals by the limit that they met, or for `capacity` on Vertex AI. */
  exceeded: Partial<Record<QuotaKind | 'capacity', number>>;
}

/** Google's documented delay. */
const DELAY_MS = 150 * SECOND;

/** Points come late, so whole hours are read again and replaced, and nothing is ever appended. */
export function windowFrom(earliest: number, quotaDay: (at: number) => Period, now: number): Window {
  const until = startOfMinute(now - DELAY_MS);
  const today = quotaDay(until - 1).from;
  const from = Math.max(startOfHour(earliest), quotaDay(today - SHAPE_DAYS * DAY + 2 * HOUR).from);
  return { from, minutesFrom: Math.max(from, Math.min(today, startOfHour(until - 3 * HOUR))), until };
}

export function newestAt(figures: Figure[]): number {
  return figures.reduce((newest, { points }) => points.reduce((latest, [at]) => Math.max(latest, at), newest), 0);
}

/** Google marks no tier as the active one, so it is the one that served last, and of two in one minute the higher. */
export function tierOf(figures: Figure[]): Tier | undefined {
  const usage = figures.filter(({ metric }) => metric === 'usage');
  const newest = newestAt(usage);
  return TIERS.findLast((tier) => usage.some((figure) => figure.family.tier === tier && newestAt([figure]) === newest));
}

/** Gathers one model's steps. */
export class StepList {
  readonly #steps = new Map<number, Step>();

  at(at: number): Step {
    const step = this.#steps.get(at) ?? { at, requests: 0, tokens: 0, otherTiers: 0, exceeded: {} };
    this.#steps.set(at, step);
    return step;
  }

  inOrder(): Step[] {
    return [...this.#steps.values()].toSorted((a, b) => a.at - b.at);
  }
}

export function stepsOf(figures: Figure[], tier: Tier | undefined): Step[] {
  const steps = new StepList();
  const measureOf = ({ family, metric, quota }: Figure): string =>
    `${family.name} ${metric} ${metric === 'usage' ? quota[0] : quota}`;
  for (const same of groupBy(figures, measureOf).values()) {
    // A request appears under each limit that it counts against, so adding those would double it.
    const values = new Map<number, number>();
    for (const [at, value] of same.flatMap(({ points }) => points))
      values.set(at, Math.max(value, values.get(at) ?? 0));
    const [{ family, metric, quota }] = same as [Figure];
    const isTokens = quota[0] === 't';
    for (const [at, value] of values) {
      const step = steps.at(at);
      if (metric === 'usage') step[isTokens ? 'tokens' : family.tier === tier ? 'requests' : 'otherTiers'] += value;
      else if (family.tier === tier) step.exceeded[quota] = sum([value, step.exceeded[quota] ?? 0]);
    }
  }
  return steps.inOrder();
}

export function stepMsAt({ minutesFrom }: Window, at: number): number {
  return at < minutesFrom ? HOUR : MINUTE;
}
