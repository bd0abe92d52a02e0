import { GetParametersCommand } from '@aws-sdk/client-ssm';
import { chunks } from '../../../functions/common/lists.ts';
import { messageOf } from '../../../functions/common/usage-error.ts';
import { counted, duration, listed } from '../../../functions/slack/text.ts';
import { ONLY } from '../../../functions/store/store.ts';
import type { Fleet } from '../../../functions/targets/fleet.ts';
import { STALE_TICK_MS } from '../../../functions/targets/status.ts';
import { onAws, readDeployment, ssmClient } from '../account.ts';
import { secretsOf } from '../secrets.ts';
import { network } from '../setup.ts';
import { awsStore } from '../source.ts';
import { type Checkup, failed, passed } from './checkup.ts';

async function examineSecrets(fleet: Fleet): Promise<Checkup> {
  const client = ssmClient();
  const missing: string[] = [];
  for (const some of chunks(
    secretsOf(fleet).filter(({ needed }) => needed),
    10,
  )) {
    const reply = await client.send(new GetParametersCommand({ Names: some.map(({ path }) => path) }));
    missing.push(...(reply.InvalidParameters ?? []));
  }
  return missing.length > 0
    ? failed('Secrets in SSM', `${listed(missing)} not found.`, 'Run "quota-canary secrets".')
    : passed('Secrets in SSM', 'all there.');
}

async function examineTicks({ config }: Fleet, table: string): Promise<Checkup[]> {
  const { at, undelivered, fingerprint } = await awsStore(table).ticks.read(ONLY);
  const ageMs = network.now() - at;
  const look = 'Check that the schedule is enabled, and read the tick function’s log.';
  if (at === 0) return [failed('Last tick', 'there has been none.', `Wait a minute after the first deploy. ${look}`)];
  return [
    ageMs > STALE_TICK_MS
      ? failed('Last tick', `${duration(ageMs)} ago.`, look)
      : passed('Last tick', `${duration(Math.max(0, ageMs))} ago.`),
    fingerprint === config.fingerprint
      ? passed('Deployed config', 'the same as this one.')
      : failed('Deployed config', 'it differs from this one.', 'Run "npx cdk deploy".'),
    undelivered > 0
      ? failed('Delivery', `${counted(undelivered, 'message')} stuck.`, 'The work function’s log has Slack’s reason.')
      : passed('Delivery', 'nothing is stuck.'),
  ];
}

export async function examineStack(fleet: Fleet): Promise<Checkup[]> {
  try {
    return await onAws(async () => {
      const { table, url } = await readDeployment(fleet.config.stackName);
      return [
        passed('Stack', `deployed at ${url}`),
        await examineSecrets(fleet),
        ...(await examineTicks(fleet, table)),
      ];
    });
  } catch (error) {
    return [failed('Stack', 'could not be read.', messageOf(error))];
  }
}
