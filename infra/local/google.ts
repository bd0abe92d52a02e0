import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { messageOf, UsageError } from '../../functions/common/usage-error.ts';
import { googleAccess } from '../../functions/google/access.io.ts';
import type { GoogleAccess } from '../../functions/google/access.ts';
import { GoogleError, OAUTH } from '../../functions/google/problem.ts';
import { readText } from './files.ts';

const MOST_CREDENTIALS_BYTES = 1024 * 1024;

/** Where `gcloud auth application-default login` saves a person's credentials. */
function gcloudFile(): string {
  const { CLOUDSDK_CONFIG: named, APPDATA: appData } = process.env;
  const folder =
    named || join(process.platform === 'win32' && appData ? appData : join(homedir(), '.config'), 'gcloud');
  return join(folder, 'application_default_credentials.json');
}

export function readLocalCredentials(): string | undefined {
  const named = process.env.GOOGLE_APPLICATION_CREDENTIALS?.trim();
  if (!named) return existsSync(gcloudFile()) ? readText(gcloudFile(), MOST_CREDENTIALS_BYTES) : undefined;
  // An error would quote the value as a path.
  if (/[{}\n]|private_key/.test(named) || named.length > 500)
    throw new UsageError('GOOGLE_APPLICATION_CREDENTIALS must be the path of a file, and not its content.');
  return readText(named, MOST_CREDENTIALS_BYTES);
}

export function localGoogle(): GoogleAccess {
  const origin = process.env.GOOGLE_API_URL?.trim() || undefined;
  if (origin && !/^https?:$/.test(URL.parse(origin)?.protocol ?? ''))
    throw new UsageError('GOOGLE_API_URL must be an http or https address.');
  const credentials = async (): Promise<string | undefined> => {
    try {
      return readLocalCredentials();
    } catch (error) {
      throw new GoogleError('credentials', OAUTH, messageOf(error));
    }
  };
  return googleAccess({ origin, credentials, federation: null, environment: process.env });
}
