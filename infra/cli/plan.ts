import { sum } from '../../functions/common/numbers.ts';
import { SECOND } from '../../functions/common/time.ts';
import { counted, duration, listed, number, percent } from '../../functions/common/words.ts';
import {
  dollarsFor,
  monthlyAwsCost,
  monthlyBilled,
  monthlyGeminiCost,
  monthlyReads,
  times,
} from '../../functions/planning/cost.ts';
import { PARTIAL_SHARE, plansFor, type TargetPlan } from '../../functions/planning/plan.ts';
import { SMALLEST_CONFIRMING_BUDGET } from '../../functions/probing/budget.ts';
import { Fleet } from '../../functions/targets/fleet.ts';
import { withAssumedLimit } from '../../functions/targets/limits.ts';
import { print, printJson, remark, wrapped } from '../local/terminal.ts';
import { loadFleet, type Options } from './setup.ts';
import { columns } from './table.ts';

function seconds(ms: number | null): number | null {
  return ms === null ? null : Math.round(ms / SECOND);
}

function cents(dollars: number): number {
  return Number(dollars.toFixed(2));
}

function toJson({ target, budget, minuteCap, intervalMs, noticeMs, tooSmall }: TargetPlan): object {
  const secondsToNotice = Object.fromEntries(Object.entries(noticeMs).map(([fault, ms]) => [fault, seconds(ms)]));
  return {
    project: target.project,
    model: target.model,
    location: target.location,
    budget,
    minuteCap,
    intervalSeconds: seconds(intervalMs),
    secondsToNotice,
    tooSmall,
  };
}

function toRow({ target, budget, intervalMs, noticeMs }: TargetPlan): string[] {
  const time = (ms: number | null): string => (ms === null ? '–' : duration(ms));
  const pair = (total: number | null, partial: number | null): string =>
    total === null ? '–' : `${time(total)} / ${time(partial)}`;
  const limit =
    typeof target.rpd === 'number' ? number(target.rpd) : target.provider === 'vertex' ? 'none' : target.rpd;
  return [
    target.id,
    limit,
    number(budget),
    ...[intervalMs, noticeMs.daily, noticeMs.key].map(time),
    pair(noticeMs.perMinute, noticeMs.partialPerMinute),
    pair(noticeMs.overload, noticeMs.partialOverload),
  ];
}

function notes(plans: TargetPlan[]): string[] {
  const note = (applies: (plan: TargetPlan) => boolean, words: string): string[] => {
    const names = plans.filter(applies).map(({ target }) => target.id);
    return names.length > 0 ? [`• ${listed(names)}: ${words}`] : [];
  };
  return [
    ...note(
      ({ tooSmall, target }) => tooSmall && target.probe && !target.cloudProject,
      'the quota is too small to watch by probes alone, and most outages will fall between two probes. Have the application report what it sees (docs/applications.md).',
    ),
    ...note(
      ({ budget }) => budget > 0 && budget < SMALLEST_CONFIRMING_BUDGET,
      'the budget cannot confirm a per-minute limit or a 503, so those show as "unconfirmed".',
    ),
    ...note(
      ({ target }) => target.cloudProject !== null && target.provider !== 'vertex',
      'Google’s figures also show a limit that is reached, within 8 minutes.',
    ),
    ...note(({ target }) => !target.probe, 'not probed. Only the key and the model’s name are checked.'),
    ...note(
      ({ fallbackUnwatched }) => fallbackUnwatched,
      'the fallback is not among the project’s models, so it is never probed or recommended.',
    ),
  ];
}

/** The fleet with the limits that the config leaves to Google. Where Google cannot say, one is assumed, and that is said. */
async function withGoogleLimits({ config, targets }: Fleet): Promise<Fleet> {
  const open = targets.filter((target) => withAssumedLimit(target) !== target);
  const asked =
    open.length > 0 ? await (await import('./ask-google.ts')).askGoogle(open, { zone: config.timezone }) : [];
  const known = new Map(asked.flatMap(({ quotas }) => quotas).map(({ target }) => [target.id, target]));
  const assumed = [...known.values()].filter(({ rpd }) => rpd === 'unknown').length;
  if (assumed > 0)
    remark(
      `Google gave no daily limit for ${counted(assumed, 'target')}, so 10,000 is assumed. "quota-canary doctor" says why.`,
    );
  return new Fleet({ ...config, targets: targets.map((target) => withAssumedLimit(known.get(target.id) ?? target)) });
}

export async function plan(options: Options): Promise<void> {
  const fleet = await withGoogleLimits(loadFleet(options));
  const plans = plansFor(fleet);
  const reads = monthlyReads(fleet.targets);
  const [awsReads, google] = [cents(sum(Object.values(dollarsFor(reads.aws)))), cents(reads.googleDollars)];
  const items = Object.entries(
    monthlyAwsCost(
      times([
        [monthlyBilled(fleet.targets), 1],
        [reads.aws, 1],
      ]),
    ),
  ).toSorted(([, a], [, b]) => b - a);
  const aws = cents(sum(items.map(([, dollars]) => dollars)));
  const onVertex = fleet.targets.filter(({ provider }) => provider === 'vertex');
  const [gemini, vertex] = [fleet.targets, onVertex].map((targets) => cents(monthlyGeminiCost(targets))) as [
    number,
    number,
  ];
  if (options.json) {
    const awsItems = Object.fromEntries(items.map(([item, dollars]) => [item, cents(dollars)]));
    printJson({
      targets: plans.map(toJson),
      monthlyDollars: { aws, awsItems, gemini, vertex, usageReads: { aws: awsReads, google } },
    });
    return;
  }
  const head = ['Target', 'RPD', 'Probes a day', 'One every', 'Daily limit', 'Dead key', 'RPM limit', '503 spell'];
  print(columns([head, ...plans.map(toRow)]));
  const lines = [
    `The last four columns are the average time from a fault’s start to its alert. Where there are two times, the first is for a fault that refuses every request, and the second for one that refuses ${percent(PARTIAL_SHARE.perMinute)} (RPM) or ${percent(PARTIAL_SHARE.overload)} (503).`,
    ...notes(plans),
    '',
    `AWS: $${aws.toFixed(2)} a month (${items.map(([item, dollars]) => `${item} $${dollars.toFixed(2)}`).join(', ')}), at us-east-1 prices with no free allowance.`,
    `Gemini: $${gemini.toFixed(2)} a month for text probes on a paid tier, and nothing on the free tier.`,
    ...(onVertex.length > 0
      ? [
          `Of that, $${vertex.toFixed(2)} is for Vertex AI, which has no free tier. "probeEvery" under "vertex" sets how often it is probed.`,
        ]
      : []),
    ...(reads.series > 0
      ? [
          `Reading usage: $${awsReads.toFixed(2)} of the AWS figure, and $${google.toFixed(2)} at Google for ${number(reads.series)} time series, of which a billing account’s first million are free. A project is read four times as often while it is near a limit.`,
        ]
      : []),
  ];
  print(`\n${wrapped(lines.join('\n'))}`);
}
