import { clip, redact } from '../../common/redact.ts';
import { counted, listed } from '../../common/words.ts';
import { bullets, context, type Message, say, section } from '../../slack/blocks.ts';
import { code } from '../../slack/text.ts';
import type { Target } from '../../targets/fleet.ts';

const COMMANDS = [
  ['status [NAME]', 'how much quota each target has used, and where it stands. Spends no quota'],
  [
    'usage [NAME] [REQUESTS]',
    'today’s use, its forecast and its users; with a number, whether that many more fit today',
  ],
  ['check [PROJECT] [MODEL]', 'probe now'],
  ['explain ERROR', 'what a pasted error means, and what to do'],
  ['ramp TARGET [INPUT TOKENS]', 'how fast to bring traffic back'],
  ['history TARGET', 'its incidents of the last 30 days'],
  ['evidence TARGET', 'what Google’s support will ask for'],
  ['mute NAME DURATION [REASON]', 'hold the alerts of a target or project, as in `mute checkout 2h`'],
  ['unmute NAME', 'end a mute early'],
  ['report [last|this] week', 'the quota health report'],
  ['dashboard [NAME]', 'a link that signs you in to the dashboard'],
] as const;

export function helpMessage(problem?: string): Message {
  const lines = COMMANDS.map(([usage, meaning]) => `${code(`/quota ${usage}`)}: ${meaning}`);
  return {
    text: problem ?? 'The /quota commands',
    blocks: [
      ...section(problem, ...bullets(lines)),
      ...context(
        'A name may be in any letter case or order, or just a unique part: `checkout lite`. Only you see the answers.',
      ),
    ],
  };
}

/** What a person typed, made safe to show back. */
export function echo(typed: string): string {
  return code(clip(redact(typed), 80));
}

function names(targets: Target[]): string {
  return listed(
    targets.map(({ id }) => code(id)),
    10,
  );
}

export function noMatch(query: string, nearest: Target[]): Message {
  return say(`Nothing is called ${echo(query)}. The nearest names are ${names(nearest)}.`);
}

export function ambiguous(query: string, matches: Target[]): Message {
  const opening = query ? `${echo(query)} matches` : 'Say which. There are';
  return say(
    `${opening} ${counted(matches.length, 'target')}: ${names(matches)}.`,
    query &&
      (matches.some(({ id }) => id.includes('@'))
        ? 'Name the project, the model and the location.'
        : 'Name both the project and the model.'),
  );
}
