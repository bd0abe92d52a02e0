import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { clip, redact } from '../common/redact.ts';
import { isSameSecret } from '../common/secret.ts';
import { servedName, type Target, tokenName } from '../targets/fleet.ts';
import type { Host } from './host.ts';

function unauthorised(): HTTPException {
  return new HTTPException(401, { message: 'Send the project’s own token as "Authorization: Bearer TOKEN".' });
}

export function bearerTokenIn(c: Context): string | undefined {
  return /^Bearer +(\S+)\s*$/i.exec(c.req.header('authorization') ?? '')?.[1];
}

export function bearerToken(c: Context): string {
  const token = bearerTokenIn(c);
  if (!token) throw unauthorised();
  return token;
}

/** The target, if `token` opens its project. To a stranger, a project that does not exist looks like any other. */
export async function openTarget(host: Host, token: string, project: string, model: string): Promise<Target> {
  const targets = host.fleet().within(`project:${project}`);
  const expected = targets.length > 0 ? (await host.secret(tokenName(project)))?.trim() : undefined;
  if (!expected || !isSameSecret(token, expected)) throw unauthorised();
  const name = model.replace(/^models\//, '').toLowerCase();
  // With no location, a model that is watched in several is the first of them.
  const target = targets.find((candidate) =>
    [candidate.model, servedName(candidate)].some((one) => one.toLowerCase() === name),
  );
  if (target) return target;
  const watched = targets.slice(0, 20).map(servedName);
  throw new HTTPException(404, {
    message: `${project} has no watched model "${clip(redact(model), 100)}". It has: ${watched.join(', ')}.`,
  });
}
