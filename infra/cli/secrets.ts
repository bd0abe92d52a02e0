import { PutParameterCommand } from '@aws-sdk/client-ssm';
import { secretPath } from '../../functions/aws/parameters.ts';
import { UsageError } from '../../functions/common/usage-error.ts';
import { listed } from '../../functions/slack/text.ts';
import { type Fleet, tokenName } from '../../functions/targets/fleet.ts';
import { print } from '../local/terminal.ts';
import { onAws, ssmClient } from './account.ts';
import { keyFor, loadFleet, type Options, projectsOf } from './setup.ts';

export interface Secret {
  /** Stored under the first, whichever holds it here, so that an old value can never hide a new one. */
  keyNames: string[];
  path: string;
  needed: boolean;
}

export function secretsOf({ config }: Fleet): Secret[] {
  const projects = projectsOf(config.targets);
  const secret = (keyNames: string[], needed: boolean): Secret => ({
    keyNames,
    needed,
    path: secretPath(config.stackName, keyNames[0] ?? ''),
  });
  const all = [
    ...projects.map(({ keyNames }) => secret(keyNames, true)),
    secret(['SLACK_BOT_TOKEN'], true),
    secret(['SLACK_SIGNING_SECRET'], true),
    ...projects.map(({ project }) => secret([tokenName(project)], false)),
  ];
  return [...new Map(all.map((one) => [one.path, one])).values()];
}

export async function copySecrets(options: Options & { dryRun?: boolean }): Promise<void> {
  const secrets = await Promise.all(
    secretsOf(loadFleet(options)).map(async (secret) => ({ ...secret, value: await keyFor(secret) })),
  );
  const unset = listed(
    secrets.filter(({ needed, value }) => needed && !value).map(({ keyNames }) => keyNames.join(' or ')),
    10,
  );
  const found = secrets.filter(({ value }) => value);
  if (found.length === 0)
    throw new UsageError(`There is nothing to copy. Set ${unset}, in the environment or in .env.`);
  const client = ssmClient();
  for (const { path, value } of found) {
    const put = new PutParameterCommand({ Name: path, Value: value, Type: 'SecureString', Overwrite: true });
    if (!options.dryRun) await onAws(() => client.send(put));
    print(`${options.dryRun ? 'Would store' : 'Stored'} ${path}`);
  }
  if (unset) print(`Not set here, so left as they are in SSM: ${unset}.`);
  if (!options.dryRun)
    print(`A stack in ${await client.config.region()} uses the new values within a minute, with no deploy.`);
}
