import { chunks, unique } from '../common/lists.ts';
import { clip } from '../common/redact.ts';
import { DAY, MINUTE } from '../common/time.ts';
import { listed } from '../common/words.ts';
import type { Context } from '../jobs/runtime.ts';
import { subjectOf } from '../notifications/messages/subject.ts';
import { amendEntry, entriesOf } from '../notifications/outbox.io.ts';
import type { Mute } from '../notifications/outbox.ts';
import { type Message, say } from '../slack/blocks.ts';
import { code } from '../slack/text.ts';
import { mutesInForce, readIncidents } from '../store/store.ts';
import { kindOf, type Scope, scopeOf, scopesOf, type Target } from '../targets/fleet.ts';
import { isOneModel, matchProject, matchTargets, suggestTargets } from '../targets/names.ts';
import { ambiguous, noMatch } from './messages/help.ts';
import { muteMessage } from './messages/target.ts';
import { readMute } from './mute-words.ts';

const LONGEST_MUTE_MS = 30 * DAY;
const REASON_LENGTH = 200;

/** Has the targets' incidents look at their mutes now. With `unmuting`, ends those set by a button, and gives their scopes. */
async function revisit(context: Context, targets: Target[], unmuting = false): Promise<Scope[]> {
  const scopes = new Set(targets.flatMap(scopesOf));
  const ids = new Set(targets.map(({ id }) => id));
  const unmuted: Scope[] = [];
  for (const incident of await readIncidents(context.store)) {
    if (!scopes.has(incident.scope)) continue;
    for (const item of await entriesOf(context.store, incident)) {
      await amendEntry(context, item, (before) => {
        const entry = structuredClone(before);
        const clicked = entry.delivery?.mute;
        if (unmuting && clicked && clicked.until > context.now() && clicked.targets.some((id) => ids.has(id))) {
          clicked.targets = clicked.targets.filter((id) => !ids.has(id));
          unmuted.push(incident.scope);
        }
        return entry;
      });
    }
  }
  return unmuted;
}

async function store(context: Context, scopes: Scope[], mute: Mute): Promise<void> {
  // "all" can be thousands of projects.
  for (const some of chunks(scopes, 25))
    await Promise.all(
      some.map(async (scope) => (await context.store.mutes.open(scope)).change(() => ({ value: mute }))),
    );
}

function kindNamed(matches: Target[], name: string): 'project' | 'target' | 'model' | undefined {
  if (/^all$/i.test(name)) return 'project';
  if (name !== '' && matchProject(matches, name) !== undefined) return 'project';
  if (matches.length === 1) return 'target';
  return isOneModel(matches, name) ? 'model' : undefined;
}

export async function mute(context: Context, text: string, by: string): Promise<Message> {
  const { targets, config } = context.fleet;
  const { name, durationMs, reason } = readMute(targets, text);
  if (!durationMs)
    return say(
      'A mute always ends, so say how long: `/quota mute checkout 2h deploying`. `90 min` and `1 day` work too.',
    );
  if (durationMs < MINUTE || durationMs > LONGEST_MUTE_MS) return say('A mute lasts from 1 minute to 30 days.');
  const matches = matchTargets(targets, name);
  if (matches.length === 0) return noMatch(name, suggestTargets(targets, name));
  const kind = kindNamed(matches, name);
  if (!kind) return ambiguous(name, matches);
  const scopes = unique(matches.map((target) => scopeOf(target, kind)));
  const muted = { by, until: context.now() + durationMs, reason: clip(reason, REASON_LENGTH) };
  await store(context, scopes, muted);
  await revisit(context, matches);
  const subject = kind === 'project' && scopes.length > 1 ? 'every project' : subjectOf(scopes[0] as Scope);
  return muteMessage(subject, muted, config.timezone);
}

export async function unmute(context: Context, name: string): Promise<Message> {
  const { fleet } = context;
  const matches = matchTargets(fleet.targets, name);
  if (matches.length === 0) return noMatch(name, suggestTargets(fleet.targets, name));
  const inForce = await mutesInForce(context.store, context.now());
  const touching = unique(matches.flatMap(scopesOf)).filter((scope) => inForce.has(scope));
  const names = (scopes: Scope[]): string => listed(unique(scopes.map((scope) => code(subjectOf(scope)))), 10);
  if (!kindNamed(matches, name) && !/^all$/i.test(name) && touching.length > 1)
    return say(`Say which to unmute, or \`all\`: ${names(touching)}.`);
  // Naming one target must not end the mute of its whole project, or of its model everywhere.
  const named = new Set(matches);
  const ending = touching.filter(
    (scope) => kindOf(scope) === 'target' || fleet.within(scope).every((target) => named.has(target)),
  );
  await store(context, ending, { until: 0, by: '', reason: '' });
  const ended = [...ending, ...(await revisit(context, matches, true))];
  const remaining = touching.filter((scope) => !ending.includes(scope));
  if (ended.length + remaining.length === 0) return say('None of that is muted.');
  return say(
    ended.length > 0 && `🔔 Unmuted ${names(ended)}.`,
    remaining.length > 0 && `All of ${names(remaining)} is muted; name that to unmute it.`,
  );
}
