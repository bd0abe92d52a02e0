import { unique } from '../../common/lists.ts';
import { targetPath } from '../../common/paths.ts';
import { type Block, context } from '../../slack/blocks.ts';
import { link } from '../../slack/text.ts';
import type { Config, Target } from '../../targets/fleet.ts';

const MOST_LINKED = 3;

export interface Link {
  href: string;
  text: string;
}

/** The runbooks of a message's targets, and their pages on the dashboard. No link holds a secret. */
export function linksFor({ publicUrl }: Pick<Config, 'publicUrl'>, targets: Target[]): Link[] {
  const withRunbook = [...new Map(targets.flatMap((one) => (one.runbook ? [[one.runbook, one.project]] : [])))];
  const runbooks = withRunbook.map(([href, project]) => ({
    href,
    text: withRunbook.length === 1 ? 'Runbook' : `Runbook of ${project}`,
  }));
  const ids = unique(targets.map(({ id }) => id));
  const pages =
    ids.length > MOST_LINKED || ids.length === 0
      ? [{ href: `${publicUrl}/`, text: 'Dashboard' }]
      : ids.map((id) => ({ href: publicUrl + targetPath(id), text: ids.length === 1 ? 'Dashboard' : id }));
  return [...runbooks.slice(0, MOST_LINKED), ...(publicUrl ? pages : [])];
}

export function linkBlocks(links: Link[]): Block[] {
  return context(links.map(({ href, text }) => link(href, text)).join(' · '));
}
