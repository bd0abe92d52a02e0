import { percent, sentences } from '../../common/words.ts';
import { buttons, context, header, type Message, say, section } from '../../slack/blocks.ts';
import { code, inert, mention, when } from '../../slack/text.ts';
import type { Quota } from '../../usage/quota.ts';
import { isSpent } from '../../usage/usage.ts';
import type { Level, Warning } from '../../usage/warning.ts';
import { forecastLine, lastingPaceLine, sourceLine, usedLine, usersLines } from './usage.ts';

export interface WarningView extends Quota {
  warning: Warning;
  level: Level;
  zone: string;
  now: number;
}

/** Whoever has acknowledged it is not called again. A page with nobody named would wake nobody. */
function mentionIn({ target, warning }: WarningView): string | false {
  const id = target.mention ?? (target.notify === 'page' && 'channel');
  return id && !warning.acknowledged && mention(id);
}

function headline({ level, target }: WarningView): [icon: string, title: string] {
  if (level === 'passed') return ['🟢', 'Daily quota no longer at risk'];
  if (level === 'spent') return ['🔴', 'Daily quota ran out'];
  return [
    '🟡',
    level === 'share' ? `Daily quota is over ${percent(target.warnAt ?? 0)} used` : 'Daily quota running out',
  ];
}

export function warningTitle(view: WarningView): string {
  return `${headline(view)[1]}: ${view.target.id}`;
}

/** The warning's one message, as it stands now. */
export function warningMessage(view: WarningView): Message {
  const { target, usage, level, warning, zone, now } = view;
  const [[icon], title] = [headline(view), warningTitle(view)];
  const heading = header(`${icon} ${title}`);
  const name = inert(`${title}.`);
  if (!usage) return { text: name, blocks: [...heading, ...section('Its day is over, and the quota has been reset.')] };
  const [used, outlook, source] = [usedLine(usage), forecastLine(usage, zone), sourceLine(view, zone, now)];
  if (level === 'passed' || level === 'spent')
    return {
      text: name,
      blocks: [...heading, ...section(used, (level === 'passed' || isSpent(usage)) && outlook), ...context(source)],
    };
  const { acknowledged, mute } = warning;
  return {
    text: sentences(mentionIn(view), name, outlook?.replaceAll('*', '')),
    blocks: [
      ...heading,
      ...section(
        sentences(mentionIn(view), used),
        outlook,
        sentences(
          lastingPaceLine(usage),
          level === 'forecast' && 'Stop or slow background jobs, or move them to the Batch API.',
        ),
      ),
      ...section(...usersLines(view, zone)),
      ...buttons(
        { id: 'usage', label: 'Show usage', value: target.id },
        !acknowledged && { id: 'acknowledge_warning', label: 'Acknowledge', value: target.id },
        { id: 'mute_warning', label: 'Mute for 2 hours', value: target.id },
      ),
      ...context(
        source,
        acknowledged && `Acknowledged by ${mention(acknowledged.by)} ${when(acknowledged.at, zone)}.`,
        mute && mute.until > now && `Muted by ${mention(mute.by)} until ${when(mute.until, zone)}.`,
      ),
    ],
  };
}

/** An edit notifies nobody, so a change for the worse or the better is a reply. */
export function warningReply(view: WarningView): Message {
  const { target, usage, level, zone } = view;
  const outlook = usage && forecastLine(usage, zone);
  return level === 'forecast'
    ? say(
        sentences(
          mentionIn(view),
          `🟡 The daily quota of ${code(target.id)} is running out.`,
          outlook,
          usage && lastingPaceLine(usage),
        ),
      )
    : say(
        sentences(
          `🟢 The danger to the daily quota of ${code(target.id)} has passed.`,
          outlook ?? 'The quota has been reset.',
        ),
      );
}
