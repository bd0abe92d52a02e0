import { noMatch } from '../../functions/commands/messages/help.ts';
import { UsageError } from '../../functions/common/usage-error.ts';
import type { Message } from '../../functions/slack/blocks.ts';
import type { Target } from '../../functions/targets/fleet.ts';
import { matchTargets, suggestTargets } from '../../functions/targets/names.ts';
import { plain } from '../local/terminal.ts';

export function usageError({ text }: Message): UsageError {
  return new UsageError(plain(text, 'UTC'));
}

/** The targets that a typed name means: all of them for no name, and never none. */
export function named(targets: Target[], name: string): Target[] {
  const matches = matchTargets(targets, name);
  if (matches.length === 0 && name) throw usageError(noMatch(name, suggestTargets(targets, name)));
  return matches;
}
