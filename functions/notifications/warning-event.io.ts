import { idFrom } from '../events/event.ts';
import { publish } from '../events/feed.io.ts';
import type { Context } from '../jobs/runtime.ts';
import { providerOf } from '../providers/provider.ts';
import { scopeOf } from '../targets/fleet.ts';
import { usageJson } from '../targets/status-json.ts';
import { isOpen, nextLevel, noWarning, type Warning } from '../usage/warning.ts';
import type { NextSend, SendResult } from './deliver.io.ts';
import { linksFor } from './messages/links.ts';
import { type WarningView, warningTitle } from './messages/warning.ts';

/** The webhook has a level of its own, so that neither a mute nor a Slack that is down keeps a change from it. */
export function planWarningEvent(
  context: Context,
  view: Omit<WarningView, 'level'>,
  muted: boolean,
): NextSend<Warning> | undefined {
  const { target, usage, warning, now } = view;
  const today = providerOf(target).quotaDay(now).from;
  const isUnclosed = warning.published?.day !== today && isOpen(warning.published?.level ?? null);
  const told =
    warning.published && (isUnclosed || warning.published.day === today) ? warning.published : noWarning(today);
  const level = isUnclosed ? 'passed' : nextLevel(told, view, now);
  if (level === null || level === told.level) return undefined;
  const send = async (): Promise<SendResult<Warning>> => {
    const links = linksFor(context.fleet.config, [target]);
    // A spent quota is an incident, and has that one's events.
    if (level !== 'spent')
      await publish(context, 'webhook', scopeOf(target, 'target'), {
        id: idFrom(target.id, told.day, level, told.changedAt),
        at: now,
        type: level === 'passed' ? 'quota.warning_ended' : 'quota.warning',
        data: {
          title: warningTitle({ ...view, level }),
          targets: [target.id],
          links,
          muted,
          ...usageJson(target, usage),
        },
      });
    return (latest) => ({ ...latest, published: { day: told.day, level, changedAt: now } });
  };
  return { destination: 'webhook', send };
}
