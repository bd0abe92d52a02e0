import { PutParameterCommand, type SSMClient } from '@aws-sdk/client-ssm';
import { MOST_PARAMETER_BYTES } from '../../functions/aws/packs.ts';
import { GOOGLE_CREDENTIALS, OUTBOUND_SECRETS, secretPath } from '../../functions/aws/parameters.ts';
import { repack } from '../../functions/aws/repack.ts';
import { parseJson } from '../../functions/common/json.ts';
import { UsageError } from '../../functions/common/usage-error.ts';
import { counted, listed } from '../../functions/common/words.ts';
import { signsIn } from '../../functions/providers/request.ts';
import { type Fleet, headerVariables, heartbeatSecret, READ_TOKEN, tokenName } from '../../functions/targets/fleet.ts';
import { fromEnvironment } from '../local/environment.ts';
import { readLocalCredentials } from '../local/google.ts';
import { print } from '../local/terminal.ts';
import { onAws, ssmClient } from './account.ts';
import { checkedReceivers } from './receivers.ts';
import { keyFor, loadFleet, type Options, projectsOf } from './setup.ts';
import { deleteStored, readStored } from './stored-secrets.ts';

export interface Secret {
  /** Stored under the first, whichever holds it here, so that an old value can never hide a new one. */
  keyNames: string[];
  path: string;
  needed: boolean;
  /** As it is set here. */
  value: string | undefined;
}

/** Each turns something on by being set, as an application's token does. */
const OPTIONAL = [READ_TOKEN, ...OUTBOUND_SECRETS];

export function secretsOf({ config }: Fleet): Promise<Secret[]> {
  const projects = projectsOf(config.targets);
  const secret = (keyNames: string[], needed: boolean): Omit<Secret, 'value'> => ({
    keyNames,
    needed,
    path: secretPath(config.stackName, keyNames[0] ?? ''),
  });
  const all = [
    ...projects.map((target) => secret(target.keyNames, !signsIn(target))),
    ...projects.flatMap(headerVariables).map((name) => secret([name], true)),
    secret(['SLACK_BOT_TOKEN'], true),
    secret(['SLACK_SIGNING_SECRET'], true),
    ...heartbeatSecret(config).map((name) => secret([name], true)),
    ...OPTIONAL.map((name) => secret([name], false)),
    ...projects.map(({ project }) => secret([tokenName(project)], false)),
  ];
  const distinct = [...new Map(all.map((one) => [one.path, one])).values()];
  return Promise.all(distinct.map(async (one) => ({ ...one, value: await keyFor(one) })));
}

/** Only a file that was named is copied, never a person's own gcloud file, and none where the stack needs no key. */
function googleCredentials({ config }: Fleet): Secret[] {
  if (
    config.federation ||
    !config.targets.some(({ cloudProject }) => cloudProject) ||
    !fromEnvironment(GOOGLE_CREDENTIALS)
  )
    return [];
  const parsed = parseJson(readLocalCredentials() ?? '');
  const value = JSON.stringify(parsed ?? null);
  if (!parsed || Buffer.byteLength(value) > MOST_PARAMETER_BYTES)
    throw new UsageError(`The file in ${GOOGLE_CREDENTIALS} is not JSON, or is over the 4 KB that SSM takes.`);
  return [
    { keyNames: [GOOGLE_CREDENTIALS], needed: false, path: secretPath(config.stackName, GOOGLE_CREDENTIALS), value },
  ];
}

async function storeChanged(client: SSMClient, found: Secret[], stored: Map<string, unknown>): Promise<void> {
  const changed = found.filter(({ path, value }) => stored.get(path) !== value);
  for (const { path, value } of changed) {
    await client.send(new PutParameterCommand({ Name: path, Value: value, Type: 'SecureString', Overwrite: true }));
    print(`Stored ${path}`);
  }
  if (changed.length < found.length) print(`Already up to date: ${counted(found.length - changed.length, 'secret')}.`);
}

/** The optional secrets that are in SSM and not in the environment, whether or not their project is still watched. */
function unsetHere(paths: string[]): string[] {
  return paths.filter((path) => {
    const variable = path.slice(path.lastIndexOf('/') + 1);
    return (variable.startsWith(tokenName('')) || OPTIONAL.includes(variable)) && !fromEnvironment(variable);
  });
}

async function askToDelete(): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return false;
  const { confirm } = await import('@inquirer/prompts');
  const message = 'Delete them? What each of them turns on will stop';
  // Ctrl-C is a no.
  return confirm({ message, default: false }).catch(() => false);
}

async function offerToDelete(client: SSMClient, paths: string[], prune: boolean): Promise<boolean> {
  print(`These optional secrets are not set here, but are still live in SSM:\n  ${paths.join('\n  ')}`);
  const isWanted = prune || (await askToDelete());
  if (isWanted) await deleteStored(client, paths);
  print(
    isWanted ? `Deleted ${counted(paths.length, 'secret')}.` : 'To delete them, run "quota-canary secrets --prune".',
  );
  return isWanted;
}

export async function copySecrets(options: Options & { dryRun?: boolean; prune?: boolean }): Promise<void> {
  const fleet = loadFleet(options);
  await checkedReceivers();
  const secrets = await secretsOf(fleet);
  const unset = listed(
    secrets.filter(({ needed, value }) => needed && !value).map(({ keyNames }) => keyNames.join(' or ')),
    10,
  );
  const found = [...secrets, ...googleCredentials(fleet)].filter(({ value }) => value);
  // With no .env at hand, --prune would take every token for an old one.
  if (found.length === 0)
    throw new UsageError(`There is nothing to copy. Set ${unset}, in the environment or in .env.`);
  if (unset) print(`Not set here, so left as they are in SSM: ${unset}.`);
  if (options.dryRun) return print(found.map(({ path }) => `Would store ${path}`).join('\n'));
  const client = ssmClient();
  await onAws(async () => {
    const stored = await readStored(client, fleet.config.stackName);
    await storeChanged(client, found, stored);
    // Before the question, which a rotated key must not wait for.
    await repack(client, fleet.config);
    const old = unsetHere([...stored.keys()]);
    if (old.length > 0 && (await offerToDelete(client, old, options.prune ?? false)))
      await repack(client, fleet.config);
  });
  print(`A stack in ${await client.config.region()} follows these changes within a minute, with no deploy.`);
}
