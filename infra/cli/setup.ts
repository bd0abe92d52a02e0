import { addressIn } from '../../functions/common/address.ts';
import type { GoogleAccess } from '../../functions/google/access.ts';
import { keyOf } from '../../functions/jobs/runtime.ts';
import { credentialOf } from '../../functions/probing/credential.io.ts';
import { signsIn } from '../../functions/providers/request.ts';
import { Fleet, type Target } from '../../functions/targets/fleet.ts';
import { loadConfig } from '../local/config-file.ts';
import { fromEnvironment, loadEnvironment } from '../local/environment.ts';
import { localGoogle } from '../local/google.ts';

export interface Options {
  config?: string;
  json?: boolean;
}

let google: GoogleAccess | undefined;

export function loadFleet(options: Options): Fleet {
  loadEnvironment(options);
  return new Fleet(loadConfig(options.config));
}

export function keyFor(target: Pick<Target, 'keyNames'>): Promise<string | undefined> {
  return keyOf({ secret: async (name) => fromEnvironment(name) }, target);
}

export function credentialFor(target: Target): ReturnType<typeof credentialOf> {
  google ??= localGoogle();
  return credentialOf({ secret: async (name) => fromEnvironment(name), google }, target);
}

/** It has a key, or can do without one. */
export async function mayAuthorise(target: Target): Promise<boolean> {
  return signsIn(target) || Boolean(await keyFor(target));
}

/** One target of each project, which stands for its key. */
export function projectsOf(targets: Target[]): Target[] {
  return [...new Map(targets.map((target) => [target.project, target])).values()];
}

export function missingKey({ project, keyNames }: Pick<Target, 'project' | 'keyNames'>): string {
  return `The project ${project} has no key: set ${keyNames.join(' or ')}, in the environment or in .env.`;
}

export const network = { fetch, now: (): number => Date.now() };

export function slackApiUrl(): string | undefined {
  const url = fromEnvironment('SLACK_API_URL');
  if (url) addressIn('SLACK_API_URL', url);
  return url;
}
