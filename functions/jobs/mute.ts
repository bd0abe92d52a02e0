import parseDuration from 'parse-duration';
import type { Mute } from '../core/audience.ts';
import { kindOf, type Scope, scopeOf, scopesOf } from '../core/fleet.ts';
import { matchProject, matchTargets, suggestTargets } from '../core/names.ts';
import { clip } from '../core/redact.ts';
import { DAY, MINUTE } from '../core/time.ts';
import { type Message, say } from '../messages/blocks.ts';
import { ambiguous, noMatch } from '../messages/help.ts';
import { subjectOf } from '../messages/subject.ts';
import { muteMessage } from '../messages/target.ts';
import { code, listed } from '../messages/text.ts';
import { mutesInForce } from '../store/store.ts';
import { type Context, followUp } from './runtime.ts';

const LONGEST_MUTE_MS = 30 * DAY;
const REASON_LENGTH = 200;
const UNIT = '(?:s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ou)?(?:rs?)?|d(?:ays?)?|w(?:ee)?(?:ks?)?|months?)';
const DURATION = new RegExp(
  `(?:^| )(?:for )?((?:(?:\\d+(?:[.,]\\d+)? ?|an? )${UNIT}(?![a-z]) ?)+(?:(?<=h)\\d\\d)?)(?:[,:]? ?|$)`,
  'i',
);

/** Has the incidents that a mute bears on look at it now. */
async function revisit(context: Context, muted: Scope): Promise<void> {
  const scopes = new Set(context.fleet.within(muted).flatMap(scopesOf));
  for await (const item of context.store.watches.items()) {
    const { scope } = item.value;
    const marked =
      scopes.has(scope) &&
      (await item.change((value) => (value.incident ? { value, dueAt: context.now() } : undefined)));
    if (marked) await followUp(context, { kind: 'notify', scope });
  }
}

async function store(context: Context, scope: Scope, mute: Mute): Promise<void> {
  await (await context.store.mutes.open(scope)).change(() => ({ value: mute }));
  await revisit(context, scope);
}

export async function setMute(
  context: Context,
  scope: Scope,
  by: string,
  durationMs: number,
  reason = '',
): Promise<Message> {
  const mute = { by, until: context.now() + durationMs, reason: clip(reason, REASON_LENGTH) };
  await store(context, scope, mute);
  return muteMessage(subjectOf(scope), mute, context.fleet.config.timezone);
}

export async function mute(context: Context, text: string, user: string): Promise<Message> {
  const { targets } = context.fleet;
  const found = DURATION.exec(text);
  const durationMs = parseDuration(found?.[1]?.replace(/\ban? /gi, '1 ').replace(',', '.'));
  if (!found || !durationMs)
    return say(
      'A mute always ends, so say how long: `/quota mute checkout 2h deploying`. `90 min` and `1 day` work too.',
    );
  if (durationMs < MINUTE || durationMs > LONGEST_MUTE_MS) return say('A mute lasts from 1 minute to 30 days.');
  const name = text.slice(0, found.index);
  const matches = matchTargets(targets, name);
  const [first] = matches;
  if (!first) return noMatch(name, suggestTargets(targets, name));
  const isProject = name !== '' && matchProject(matches, name) !== undefined;
  if (!isProject && matches.length > 1) return ambiguous(name, matches);
  return setMute(
    context,
    scopeOf(first, isProject ? 'project' : 'target'),
    user,
    durationMs,
    text.slice(found.index + found[0].length).trim(),
  );
}

export async function unmute(context: Context, name: string): Promise<Message> {
  const { fleet } = context;
  const matches = matchTargets(fleet.targets, name);
  if (matches.length === 0) return noMatch(name, suggestTargets(fleet.targets, name));
  const inForce = await mutesInForce(context.store, context.now());
  const touching = [...new Set(matches.flatMap(scopesOf))].filter((scope) => inForce.has(scope));
  const names = (scopes: Scope[]): string =>
    listed(
      scopes.map((scope) => code(subjectOf(scope))),
      10,
    );
  if (touching.length === 0) return say('None of that is muted.');
  const isProject = name !== '' && matchProject(matches, name) !== undefined;
  if (!isProject && matches.length > 1 && touching.length > 1) return say(`Say which to unmute: ${names(touching)}.`);
  // Naming one model must not end the mute of its whole project.
  const ending = touching.filter(
    (scope) => isProject || name === '' || kindOf(scope) !== 'project' || fleet.within(scope).length === 1,
  );
  for (const scope of ending) await store(context, scope, { until: 0, by: '', reason: '' });
  const remaining = touching.filter((scope) => !ending.includes(scope));
  return say(
    ending.length > 0 && `🔔 Unmuted ${names(ending)}.`,
    remaining.length > 0 && `The whole project ${names(remaining)} is muted; name the project to unmute it.`,
  );
}
