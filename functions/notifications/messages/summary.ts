import { groupBy } from '../../common/lists.ts';
import { counted, listed, number, sentences } from '../../common/words.ts';
import { buttons, context, header, type Message, say, section } from '../../slack/blocks.ts';
import { code, mention, when } from '../../slack/text.ts';
import { type Direction, type Entry, mentionsIn, type Summary } from '../grouping.ts';
import { WORDING } from './causes.ts';
import { subjectOf } from './subject.ts';

const NAMES_SHOWN = 8;

function groupLines(entries: Entry[], zone: string): (string | undefined)[] {
  const [{ cause, ended, title = WORDING[cause].title, advice }] = entries as [Entry];
  const names = listed(
    entries.map(({ scope }) => code(subjectOf(scope))),
    NAMES_SHOWN,
  );
  if (ended) return [`🟢 *${number(entries.length)} recovered* from ${WORDING[cause].name}: ${names}`];
  const latest = Math.max(...entries.map(({ recoveryAt }) => recoveryAt ?? 0));
  const isDated = cause === 'rpd' || cause === 'tpd';
  return [
    `🔴 *${number(entries.length)} × ${title}:* ${names}`,
    sentences(isDated && latest > 0 && `Expected back by ${when(latest, zone)}.`, advice),
  ];
}

function titleOf(entries: Entry[], total: number, direction: Direction): string {
  if (direction === 'recovered') return counted(total, 'more recovery', 'more recoveries');
  if (entries.every(({ ended }) => ended)) return `${counted(total, 'more incident')}, now over`;
  return entries.every(({ reminds }) => reminds)
    ? `Reminder: ${counted(total, 'incident')} still open`
    : counted(total, 'more incident');
}

/** One message for all that happened in a channel while too much was happening. */
export function summaryMessage(summary: Summary, direction: Direction, channel: string, zone: string): Message {
  const { entries, unlisted, acknowledgedBy } = summary;
  const total = entries.length + unlisted;
  const stillFailing = entries.some(({ ended }) => !ended);
  const title = titleOf(entries, total, direction);
  const mentions = mentionsIn(summary.calls).map(mention).join(' ');
  const groups = [...groupBy(entries, ({ cause, ended, title }) => `${ended} ${ended ? cause : title}`).values()];
  const ordered = groups.toSorted((a, b) => Number(a[0]?.ended) - Number(b[0]?.ended) || b.length - a.length);
  return {
    text: sentences(mentions, `${title}, summarised so that the channel stays readable.`),
    blocks: [
      ...header(`${stillFailing ? '🔴' : '🟢'} ${title}`),
      ...section(sentences(mentions, `Too many for a message each, starting ${when(summary.startedAt, zone)}.`)),
      ...ordered.flatMap((group) => section(...groupLines(group, zone))),
      ...section(unlisted > 0 && `Another ${number(unlisted)} are not listed.`),
      ...(stillFailing && !acknowledgedBy
        ? buttons({ id: 'acknowledge_all', label: 'Acknowledge all', value: channel })
        : []),
      ...context(
        acknowledgedBy && `Acknowledged by ${mention(acknowledgedBy)}.`,
        '`/quota status` shows where each stands now, and `/quota ramp TARGET` how to bring its traffic back.',
      ),
    ],
  };
}

export const REPLACED_SUMMARY = say(
  '⚪ Several incidents were summarised here, and a newer summary follows. `/quota status` shows where each stands now.',
);

/** Calls people to incidents that an edit has added to a summary. */
export function callMessage({ entries, shown }: Summary, mentions: string[]): Message {
  const fresh = entries.filter(({ version, ended }) => version > shown.version && !ended);
  const groups = [...groupBy(fresh, ({ cause, title }) => title ?? WORDING[cause].title)].map(
    ([title, same]) =>
      `*${title}:* ${listed(
        same.map(({ scope }) => code(subjectOf(scope))),
        NAMES_SHOWN,
      )}.`,
  );
  return say(sentences(...mentions.map(mention), 'New in this summary:', ...groups));
}
