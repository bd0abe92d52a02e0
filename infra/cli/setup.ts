import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'dotenv';
import { unique } from '../../functions/common/lists.ts';
import { UsageError } from '../../functions/common/usage-error.ts';
import type { GoogleAccess } from '../../functions/google/access.ts';
import { keyOf } from '../../functions/jobs/runtime.ts';
import { credentialOf } from '../../functions/probing/credential.io.ts';
import { Fleet, type Target } from '../../functions/targets/fleet.ts';
import { loadConfig } from '../local/config-file.ts';
import { readText } from '../local/files.ts';
import { localGoogle } from '../local/google.ts';

export interface Options {
  config?: string;
  json?: boolean;
}

let google: GoogleAccess | undefined;

const MOST_ENV_BYTES = 2 * 1024 * 1024;

/** Reads `.env` from beside the config, then from the current folder. What is set already wins. */
export function loadEnvironment({ config }: Options): void {
  for (const file of unique([join(dirname(config ?? '.'), '.env'), '.env'])) {
    // Python users often keep a virtual environment under this name.
    if (!existsSync(file) || statSync(file).isDirectory()) continue;
    for (const [name, value] of Object.entries(parse(readText(file, MOST_ENV_BYTES)))) process.env[name] ||= value;
  }
}

export function loadFleet(options: Options): Fleet {
  loadEnvironment(options);
  return new Fleet(loadConfig(options.config));
}

export function fromEnvironment(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

export function keyFor(target: Pick<Target, 'keyNames'>): Promise<string | undefined> {
  return keyOf({ secret: async (name) => fromEnvironment(name) }, target);
}

export function credentialFor(target: Target): ReturnType<typeof credentialOf> {
  google ??= localGoogle();
  return credentialOf({ secret: async (name) => fromEnvironment(name), google }, target);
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
  if (url && !/^https?:$/.test(URL.parse(url)?.protocol ?? ''))
    throw new UsageError('SLACK_API_URL must be an http or https address.');
  return url;
}
