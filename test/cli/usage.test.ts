import { generateKeyPairSync } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { DAY } from '../../functions/common/time.ts';
import { quotaDay } from '../../functions/providers/developer-api/calendar.ts';
import { GOOGLE_TOKEN, REFUSALS } from '../../infra/sandbox/google-cloud.ts';
import { it } from '../support/desk.ts';
import { FLASH, PAID } from '../support/story.ts';
import { ID, servedBy, TIER_1 } from '../support/usage.ts';

const PREVIEW = 'gemini-4-neon-preview';
const { privateKey } = generateKeyPairSync('rsa', {
  modulusLength: 2048,
  privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
});
const SECRET = 'do-not-print-this';
const PROVIDER = 'projects/123456/locations/global/workloadIdentityPools/pool/providers/lambda';
const CREDENTIALS = {
  service_account: { client_email: 'canary@shop-123456.iam.gserviceaccount.com', private_key: privateKey },
  authorized_user: { client_id: 'id', client_secret: SECRET, refresh_token: SECRET, quota_project_id: 'billed-123456' },
  external_account: {
    audience: `//iam.googleapis.com/${PROVIDER}`,
    subject_token_type: 'urn:ietf:params:aws:token-type:aws4_request',
    token_url: 'https://sts.googleapis.com/v1/token',
    service_account_impersonation_url:
      'https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/a@b.c:generateAccessToken',
  },
};

async function connect(desk, type = 'authorized_user') {
  const flow = { from: Date.now() - 3 * DAY, until: Date.now() + DAY, perMinute: 3 };
  const world = await desk.connect(
    { shop: { cloudProject: 'shop-123456', models: { [FLASH]: {}, [PREVIEW]: {} } } },
    [],
    {
      traffic: [flow, { ...flow, model: PREVIEW, perMinute: 1 }],
      limits: { [ID]: TIER_1, [`shop/${PREVIEW}`]: TIER_1 },
    },
  );
  // A federation file names where a metadata server would be. Here that is the stand-in, which would note the call.
  const source = {
    environment_id: 'aws1',
    region_url: `${world.googleUrl}/latest/meta-data/zone`,
    url: `${world.googleUrl}/latest/meta-data/role`,
  };
  desk.write('google.json', `\ufeff${JSON.stringify({ type, ...CREDENTIALS[type], credential_source: source })}`);
  Object.assign(desk.env, {
    GOOGLE_APPLICATION_CREDENTIALS: 'google.json',
    AWS_REGION: 'eu-west-1',
    AWS_ACCESS_KEY_ID: 'dummy',
    AWS_SECRET_ACCESS_KEY: 'dummy',
    AWS_SESSION_TOKEN: SECRET,
  });
  return world;
}

describe('usage', () => {
  it.for(Object.keys(CREDENTIALS))(
    'asks Google itself with a file of type %s, and prints no secret if that is refused',
    async (type, { desk }) => {
      const world = await connect(desk, type);
      const [usage] = await desk.json(['usage', '3.8']);
      const asOf = Date.parse(usage.asOf);
      expect(usage).toMatchObject({
        project: 'shop',
        model: FLASH,
        rpd: 10_000,
        tier: 'tier1',
        runsOutAt: null,
        source: 'google',
      });
      expect(usage.requestsToday).toBe(servedBy(world.traffic, asOf, ID, quotaDay(Date.now())));
      expect([world.requests, world.googleRequests.filter(({ url }) => url.includes('meta-data'))]).toEqual([[], []]);

      world.answerGoogle = (_, { body }) => ({
        status: 400,
        body: { error: 'invalid_grant', error_description: body },
      });
      const { out, err } = await desk.run(['usage']);
      expect(err).toContain('cannot sign in to Google Cloud');
      expect(out).toMatch(/usage is unknown[\s\S]*HTTP 400,\s+invalid_grant/);
      expect(out + err).not.toMatch(new RegExp(`${SECRET}|${GOOGLE_TOKEN}|PRIVATE KEY|eyJ`));
    },
  );

  it('finds gcloud’s own file, bills its quota project, and says whether a job fits', async ({ desk }) => {
    const world = await connect(desk);
    delete desk.env.GOOGLE_APPLICATION_CREDENTIALS;
    mkdirSync(join(desk.folder, '.config/gcloud'), { recursive: true });
    desk.write('.config/gcloud/application_default_credentials.json', {
      type: 'authorized_user',
      ...CREDENTIALS.authorized_user,
    });
    expect((await desk.run(['usage', 'shop', '3.8', '3000'])).out).toMatch(
      /^🟢 Yes: there is room for 3,000 more requests/,
    );
    expect(world.googleRequests.at(-1).headers['x-goog-user-project']).toBe('billed-123456');
  });

  it('asks no metadata server when AWS’s variables are missing, or the file names one', async ({ desk }) => {
    const world = await connect(desk, 'external_account');
    delete desk.env.AWS_ACCESS_KEY_ID;
    expect((await desk.json(['usage']))[0]).toMatchObject({
      requestsToday: null,
      problem: expect.stringContaining('needs AWS_ACCESS_KEY_ID'),
    });
    const source = { url: `${world.googleUrl}/metadata/identity` };
    desk.write('google.json', {
      type: 'external_account',
      audience: 'a',
      subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
      credential_source: source,
    });
    expect((await desk.json(['usage']))[0].problem).toContain('asks no metadata server');
    expect(world.googleRequests).toEqual([]);
  });

  it('keeps a token that Google echoes, and a key that was pasted for a path, out of its output', async ({ desk }) => {
    const world = await connect(desk);
    world.answerGoogle = (_, { headers }) =>
      headers.authorization && {
        status: 403,
        body: { error: { message: `Refused ${headers.authorization.slice(7)}` } },
      };
    const echoed = await desk.run(['usage']);
    desk.env.GOOGLE_APPLICATION_CREDENTIALS = JSON.stringify(CREDENTIALS.service_account);
    const pasted = await desk.run(['usage']);
    expect([echoed.out, pasted.out]).toEqual([
      expect.stringMatching(/Refused\s+\[redacted\]/),
      expect.stringMatching(/path\s+of\s+a\s+file/),
    ]);
    expect(pasted.out + pasted.err).not.toContain('PRIVATE');
  });

  it('is unknown, and asks nobody, with no cloudProject and no monitor', async ({ desk }) => {
    const world = await desk.connect({ shop: { models: { [FLASH]: PAID } } });
    expect(await desk.json(['usage'])).toMatchObject([
      { requestsToday: null, rpd: 10_000, runsOutAt: null, source: null, asOf: null },
    ]);
    expect(world.googleRequests).toEqual([]);
  });
});

it('doctor names the missing API, role or billing', async ({ desk }) => {
  const { traffic } = await connect(desk);
  const failures = async (refuses) => {
    traffic.google.refuses = refuses;
    return (await desk.json(['doctor']))
      .filter(({ result }) => result === 'failed')
      .map(({ detail, fix }) => `${detail} ${fix}`);
  };
  expect(await failures({ keys: REFUSALS.role })).toEqual([]);
  expect(await failures({ monitoring: REFUSALS.billing })).toEqual([
    expect.stringMatching(/no billing account.*end its free tier/),
  ]);
  expect(await failures({ monitoring: REFUSALS.role })).toEqual([expect.stringContaining('roles/monitoring.viewer')]);
  expect(await failures({ quotas: REFUSALS.api })).toEqual([
    expect.stringContaining('gcloud services enable cloudquotas.googleapis.com'),
  ]);
});

describe('init with a Cloud project', () => {
  it('writes the models in use by their IDs, with no numbers, and plan takes their limits from Google', async ({
    desk,
  }) => {
    const world = await connect(desk);
    const { code } = await desk.run([
      'init',
      '--force',
      '--project',
      'shop',
      '--cloud-project',
      'shop-123456',
      '--base-url',
      world.geminiUrl,
    ]);
    const text = readFileSync(join(desk.folder, 'quota-canary.yaml'), 'utf8');
    expect([code, text]).toEqual([
      0,
      expect.stringContaining(`cloudProject: shop-123456\n    models:\n      ${FLASH}: {}\n      ${PREVIEW}: {}`),
    ]);
    const { targets, monthlyDollars } = await desk.json(['plan']);
    expect(targets.map(({ budget }) => budget)).toEqual([500, 500]);
    expect(Math.min(...Object.values(monthlyDollars.usageReads))).toBeGreaterThan(0);
  });

  it.for([
    '# Ours\r\nprojects:\r\n    old:   # keep\r\n        models:\r\n            gemini-3.8-flash: { rpd: 10,000 }\r\n\r\ntimezone: UTC\r\n',
    'projects:\n  old:\n    models:\n      gemini-3.8-flash:\n        rpd: 20',
    '{ "projects": { "old": { "models": { "gemini-3.8-flash": { "rpd": 20 } } } } }',
  ])('adds it to a file, and keeps every character of that (%#)', async (before, { desk }) => {
    await connect(desk);
    desk.write('quota-canary.yaml', before);
    expect((await desk.run(['init', '--cloud-project', 'shop-123456'])).out).toContain(
      'Added shop-123456 to quota-canary.yaml, with 3 targets in all',
    );
    const after = readFileSync(join(desk.folder, 'quota-canary.yaml'), 'utf8');
    const added = [...before].findIndex((character, index) => character !== after[index]);
    expect(added < 0 ? after.startsWith(before) : after.endsWith(before.slice(added))).toBe(true);
  });
});

it('gcloud prints lines that grant only reading, to the stack’s role alone', async ({ desk }) => {
  await connect(desk);
  const { out } = await desk.run(['gcloud', '--role-arn', 'arn:aws:iam::123456789012:role/quota-canary-probeRole']);
  expect(out.match(/--role=\S+|--permissions=\S+/g)).toEqual([
    '--permissions=apikeys.keys.list',
    '--role=roles/monitoring.viewer',
    '--role=roles/cloudquotas.viewer',
    '--role=projects/shop-123456/roles/quotaCanaryKeyNames',
  ]);
  expect(out).toContain("startsWith('arn:aws:sts::123456789012:assumed-role/quota-canary-probeRole/')");
  expect(await desk.run(['gcloud', '--member', 'user:a@b.c; rm -rf x'])).toMatchObject({ code: 2, out: '' });
});

it('the sign-in library’s own logging prints no token', async ({ desk }) => {
  await connect(desk);
  desk.env.GOOGLE_SDK_NODE_LOGGING = '*';
  const { code, out, err } = await desk.run(['usage']);
  expect([code, (out + err).includes(GOOGLE_TOKEN)]).toEqual([0, false]);
});

it('usage ends when signing in never gets a reply', { timeout: 40_000 }, async ({ desk }) => {
  (await connect(desk)).answerGoogle = () => new Promise(() => undefined);
  const { out, err } = await desk.run(['usage']);
  expect(out + err).toMatch(/got\s+no\s+reply/);
});

it('init does not add a Cloud project twice, and gives a new one its channel', async ({ desk }) => {
  await connect(desk);
  const add = (id) => desk.run(['init', '--cloud-project', id, '--model', FLASH, '--channel', 'C0OTHER123']);
  expect(await add('shop-123456')).toMatchObject({ code: 2, err: expect.stringContaining('as the project shop') });
  await add('ads-1234567');
  expect(readFileSync(join(desk.folder, 'quota-canary.yaml'), 'utf8')).toMatch(/ads-1234567[\s\S]*C0OTHER123/);
});
