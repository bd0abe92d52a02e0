import { setTimeout as sleep } from 'node:timers/promises';
import { type AuthClient, AwsClient, IdentityPoolClient, JWT, UserRefreshClient } from 'google-auth-library';
import * as z from 'zod/mini';
import { dig, parseJson } from '../common/json.ts';
import { SECOND } from '../common/time.ts';
import { messageOf } from '../common/usage-error.ts';
import type { Federation } from '../targets/fleet.ts';
import { atOrigin, type GoogleAccess, type SignIn } from './access.ts';
import { GoogleError, OAUTH } from './problem.ts';

// Each client is constructed directly, since `GoogleAuth` and the built-in AWS supplier both ask a metadata server.

/** Cloud Quotas accepts no narrower one. The roles are what keep the monitor to reading. */
const SCOPES = ['https://www.googleapis.com/auth/cloud-platform'];
const TIMEOUT_MS = 10 * SECOND;

const text = z.string();
const quotaProject = { quota_project_id: z.optional(text) };
const credentialsFile = z.discriminatedUnion('type', [
  z.object({
    ...quotaProject,
    type: z.literal('service_account'),
    client_email: text,
    private_key: text,
    private_key_id: z.optional(text),
  }),
  z.object({
    ...quotaProject,
    type: z.literal('authorized_user'),
    client_id: text,
    client_secret: text,
    refresh_token: text,
  }),
  z.object({
    ...quotaProject,
    type: z.literal('external_account'),
    audience: text,
    subject_token_type: text,
    token_url: z.optional(text),
    service_account_impersonation_url: z.optional(text),
    credential_source: z.optional(
      z.object({
        file: z.optional(text),
        format: z.optional(z.object({ type: z.enum(['json', 'text']), subject_token_field_name: z.optional(text) })),
      }),
    ),
  }),
]);
type Credentials = z.output<typeof credentialsFile>;

const AWS_TOKEN = 'urn:ietf:params:aws:token-type:aws4_request';

function unusable(detail: string): GoogleError {
  return new GoogleError('credentials', OAUTH, detail);
}

function federated({ identityProvider, serviceAccount }: Federation): Credentials {
  return {
    type: 'external_account',
    audience: `//iam.googleapis.com/${identityProvider}`,
    subject_token_type: AWS_TOKEN,
    service_account_impersonation_url: serviceAccount
      ? `https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/${serviceAccount}:generateAccessToken`
      : undefined,
  };
}

function readCredentials(file: string | undefined, federation: Federation | null): Credentials {
  if (file === undefined && federation) return federated(federation);
  if (file === undefined) throw unusable('There are no Google credentials.');
  // The parser's own message could quote the file.
  const { data } = credentialsFile.safeParse(parseJson(file));
  if (!data)
    throw unusable('The credentials file is not a whole service-account key, gcloud user file or federation file.');
  return data;
}

function clientFor(credentials: Credentials, { origin, environment }: SignIn, signal: AbortSignal): AuthClient {
  const fetchImplementation: typeof fetch = (url, init) => fetch(atOrigin(String(url), origin), { ...init, signal });
  const common = { quotaProjectId: credentials.quota_project_id, transporterOptions: { fetchImplementation } };
  if (credentials.type === 'service_account') {
    const { client_email: email, private_key: key, private_key_id: keyId } = credentials;
    return new JWT({ ...common, email, key, keyId, scopes: SCOPES });
  }
  if (credentials.type === 'authorized_user') {
    const { client_id: clientId, client_secret: clientSecret, refresh_token: refreshToken } = credentials;
    return new UserRefreshClient({ ...common, clientId, clientSecret, refreshToken });
  }
  const {
    credential_source: source,
    token_url: tokenUrl = 'https://sts.googleapis.com/v1/token',
    ...account
  } = credentials;
  // The token exchange does not go through the injected fetch.
  const external = { ...common, ...account, scopes: SCOPES, token_url: atOrigin(tokenUrl, origin) };
  if (source?.file) return new IdentityPoolClient({ ...external, credential_source: source });
  if (account.subject_token_type !== AWS_TOKEN)
    throw unusable(
      'A federation file must take its token from AWS or from a file. The monitor asks no metadata server, and runs no program.',
    );
  const variable = (name: string): string => {
    const value = environment[name];
    if (!value) throw unusable(`Federation from AWS needs ${name}, which is not set.`);
    return value;
  };
  return new AwsClient({
    ...external,
    aws_security_credentials_supplier: {
      getAwsRegion: async () => variable('AWS_REGION'),
      getAwsSecurityCredentials: async () => ({
        accessKeyId: variable('AWS_ACCESS_KEY_ID'),
        secretAccessKey: variable('AWS_SECRET_ACCESS_KEY'),
        token: environment.AWS_SESSION_TOKEN,
      }),
    },
  });
}

/** Google's error code is all that is passed on: its other words could echo what was sent. */
function withoutSecrets(error: unknown): GoogleError {
  if (error instanceof GoogleError) return error;
  const status = Number(dig(error, 'response', 'status') ?? dig(error, 'status'));
  const reason =
    /\b(?:invalid_\w{1,20}|unauthorized_client|access_denied|ENOENT|ERR_OSSL\w{0,30}|E[A-Z_]{6,15})\b/.exec(
      `${messageOf(error)} ${dig(error, 'code')}`,
    )?.[0];
  const isOutage = status ? status >= 500 || status === 429 : dig(error, 'config') !== undefined;
  const words = [status && `HTTP ${status}`, reason].filter(Boolean).join(', ') || 'no reason was given';
  return new GoogleError(isOutage ? 'outage' : 'credentials', OAUTH, `Signing in to Google failed: ${words}.`);
}

export function authoriser(file: string | undefined, signIn: SignIn): GoogleAccess['headers'] {
  let client: AuthClient | undefined;
  let abandoned = new AbortController();
  let latest: string | null = null;
  return async (expired) => {
    // Of the many calls that find one token expired, only the first signs in again.
    if (expired && expired === latest) [client, latest] = [undefined, null];
    const done = new AbortController();
    try {
      client ??= clientFor(readCredentials(file, signIn.federation), signIn, abandoned.signal);
      // The library has no timeout of its own.
      const headers = await Promise.race([
        client.getRequestHeaders(),
        sleep(TIMEOUT_MS, null, { signal: done.signal }),
      ]);
      latest = headers?.get('authorization') ?? latest;
      if (headers) return Object.fromEntries(headers);
      throw new GoogleError('outage', OAUTH, `Signing in to Google got no reply in ${TIMEOUT_MS / SECOND} s.`);
    } catch (error) {
      // A request that hangs would be waited for again by every later call, and keep a command from ending.
      abandoned.abort();
      [client, abandoned] = [undefined, new AbortController()];
      throw withoutSecrets(error);
    } finally {
      done.abort();
    }
  };
}
