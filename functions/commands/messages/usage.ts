import { sum } from '../../common/numbers.ts';
import { MINUTE } from '../../common/time.ts';
import { counted, duration, number, percent, sentences } from '../../common/words.ts';
import { differingLine } from '../../notifications/messages/google.ts';
import {
  briefForecast,
  forecastLine,
  lastingPaceLine,
  peakLine,
  sourceLine,
  usageBar,
  usedLine,
  usersLines,
} from '../../notifications/messages/usage.ts';
import { type Block, context, type Message, section } from '../../slack/blocks.ts';
import { code, inert } from '../../slack/text.ts';
import { differingLimits } from '../../targets/limits.ts';
import { fitOf, type Quota } from '../../usage/quota.ts';
import type { Usage } from '../../usage/usage.ts';
import { byRisk, isSpent } from '../../usage/usage.ts';

const MOST_IN_FULL = 3;
const TIER_WORDS = { free: 'the free tier', tier1: 'Tier 1', tier2: 'Tier 2', tier3: 'Tier 3' };

export interface UsageView {
  quotas: Quota[];
  /** The number of requests that someone asks whether there is room for. */
  wanted: number | undefined;
  zone: string;
  now: number;
  /** Past this many lines, the rest are only counted. */
  mostLines: number;
}

function fitLine(quota: Quota, wanted: number): string {
  const { answer, left, spare, minutes } = fitOf(quota, wanted);
  const these = counted(wanted, 'more request');
  const time =
    minutes !== null &&
    minutes >= 1 &&
    `Spread them over at least ${duration(minutes * MINUTE)}, to stay under the per-minute limit.`;
  const room = `${number(left ?? 0)} are left, and the rest of today’s traffic is expected to need ${number((left ?? 0) - (spare ?? 0))} of them.`;
  const isLowerBound = quota.usage?.source === 'applications';
  switch (answer) {
    case 'yes':
      return left === null
        ? sentences(`🟢 *Yes: there is no daily limit on requests.*`, time)
        : sentences(
            `🟢 *${isLowerBound ? 'Yes, as far as applications report' : 'Yes'}: there is room for ${these} today.*`,
            room,
            time,
          );
    case 'crowds_out':
      return `🟠 *No, not without running out later today.* ${room} There is room for about ${number(spare ?? 0)}.`;
    case 'no':
      return `🔴 *No: there is no room for ${these} today.* Only ${number(left ?? 0)} are left.`;
    case 'refused':
      return '🔴 *No: a daily limit is refusing its requests until the reset.*';
    case 'unknown':
      return `⚪ *It is not known whether there is room for ${these}*, as ${quota.target.rpd === 'unknown' ? 'the daily limit' : 'today’s usage up to now'} is not known.`;
  }
}

function refusalsLine({ today, requests }: Usage, how: string): string | false {
  const refused = sum(today.refusals);
  return (
    refused > 0 && `Another ${number(refused)} ${how}, which is ${percent(refused / (refused + requests), 1)} of all.`
  );
}

function inFull(quota: Quota, { wanted, zone, now }: UsageView): Block[] {
  const { target, usage } = quota;
  const limit =
    target.provider === 'vertex'
      ? 'Vertex AI has no daily quota.'
      : typeof target.rpd !== 'number' &&
        `Its daily limit is ${target.rpd === 'unlimited' ? 'unlimited' : 'not known'}.`;
  return [
    ...section(
      wanted !== undefined && fitLine(quota, wanted),
      sentences(code(target.id), usage ? usedLine(usage) : 'Today’s usage is unknown.', limit),
      usage &&
        (!quota.isRefused || isSpent(usage)) &&
        sentences(forecastLine(usage, zone), usage.forecast?.runsOutAt ? lastingPaceLine(usage) : null),
      peakLine(quota),
      usage && refusalsLine(usage, target.provider === 'vertex' ? 'got a 429' : 'were refused'),
      ...usersLines(quota, zone),
    ),
    ...context(
      sourceLine(quota, zone, now),
      target.tier && `The project is on ${TIER_WORDS[target.tier]}.`,
      ...differingLimits(target).map((kind) => differingLine(target, kind)),
    ),
  ];
}

function inBrief({ target, usage }: Quota, { zone, now }: UsageView): string {
  if (!usage) return `${code(target.id)} usage unknown`;
  const counts = usage.limit !== null && `(${number(usage.used)} of ${number(usage.limit)})`;
  return [sentences(code(target.id), usageBar(usage), counts), briefForecast(usage, zone, now)]
    .filter(Boolean)
    .join(' · ');
}

export function usageMessage(view: UsageView): Message {
  const { zone, now, mostLines } = view;
  const quotas = view.quotas.toSorted(byRisk);
  const text = `Today’s usage of ${quotas.length === 1 ? inert(quotas[0]?.target.id ?? '') : counted(quotas.length, 'target')}`;
  if (quotas.length <= MOST_IN_FULL) return { text, blocks: quotas.flatMap((quota) => inFull(quota, view)) };
  const oldest = quotas.filter(({ usage }) => usage).toSorted((a, b) => (a.usage?.asOf ?? 0) - (b.usage?.asOf ?? 0))[0];
  const notable = [oldest, quotas.find(({ problem }) => problem) ?? quotas.find(({ usage }) => !usage)];
  return {
    text,
    blocks: [
      ...section(`*${text}*`, ...quotas.slice(0, mostLines).map((quota) => inBrief(quota, view))),
      ...context(
        quotas.length > mostLines && `${counted(quotas.length - mostLines, 'more target')} not shown.`,
        ...[...new Set(notable)].map((quota) => quota && `${code(quota.target.id)}: ${sourceLine(quota, zone, now)}`),
        'Name one target for its forecast and its users.',
      ),
    ],
  };
}
