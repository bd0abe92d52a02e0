import { GetParametersCommand } from '@aws-sdk/client-ssm';
import { publish } from '../../../functions/aws/pager.ts';
import { chunks } from '../../../functions/common/lists.ts';
import { messageOf } from '../../../functions/common/usage-error.ts';
import { counted, duration, listed, sentences } from '../../../functions/common/words.ts';
import { TOPIC } from '../../../functions/events/event.ts';
import { ONLY } from '../../../functions/store/store.ts';
import type { Fleet } from '../../../functions/targets/fleet.ts';
import { STALE_TICK_MS } from '../../../functions/targets/status.ts';
import { onAws, readDeployment, ssmClient } from '../account.ts';
import { SENDER } from '../receivers.ts';
import { secretsOf } from '../secrets.ts';
import { network, projectsOf } from '../setup.ts';
import { awsStore } from '../source.ts';
import { type Checkup, failed, passed, skipped } from './checkup.ts';
import { problemCheckup } from './google.ts';
import { tryReceiver } from './receivers.ts';

/** The other checks use the secrets that are set here, so they speak for the stack only if it has the same. */
async function examineSecrets(fleet: Fleet): Promise<Checkup> {
  const client = ssmClient();
  const expected = (await secretsOf(fleet)).filter(({ needed, value }) => needed || value);
  const stored = new Map<string | undefined, string | undefined>();
  for (const some of chunks(expected, 10)) {
    const reply = await client.send(
      new GetParametersCommand({ Names: some.map(({ path }) => path), WithDecryption: true }),
    );
    for (const { Name: path, Value: value } of reply.Parameters ?? []) stored.set(path, value);
  }
  const missing = expected.flatMap(({ path }) => (stored.has(path) ? [] : path));
  const changed = expected.flatMap(({ path, value }) =>
    value && stored.has(path) && stored.get(path) !== value ? path : [],
  );
  const problems = sentences(
    missing.length > 0 && `${listed(missing)} not found.`,
    changed.length > 0 && `${listed(changed)} not the same as here.`,
  );
  return problems
    ? failed('Secrets in SSM', problems, 'Set the right values in .env, and run "quota-canary secrets".')
    : passed('Secrets in SSM', 'each that is needed is stored, and each that is set here is the same there.');
}

async function examineTicks({ config }: Fleet, table: string): Promise<Checkup[]> {
  const { at, undelivered, unsentProbes, fingerprint } = await awsStore(table).ticks.read(ONLY);
  const ageMs = network.now() - at;
  const look =
    'Check that the stack’s schedule is enabled in EventBridge Scheduler, and read the tick function’s log in CloudWatch.';
  if (at === 0)
    return [
      failed(
        'Last tick',
        'the monitor has never run, so nothing is being watched.',
        `Wait a minute after the first deploy. ${look}`,
      ),
    ];
  return [
    ageMs > STALE_TICK_MS
      ? failed('Last tick', `the monitor should run every minute, but last ran ${duration(ageMs)} ago.`, look)
      : passed('Last tick', `${duration(Math.max(0, ageMs))} ago.`),
    fingerprint === config.fingerprint
      ? passed('Deployed config', 'the same as the config file here.')
      : failed(
          'Deployed config',
          'it differs from the config file here.',
          'If this file is the right one, run "npx cdk deploy".',
        ),
    unsentProbes > 0
      ? failed(
          'Probes',
          `${counted(unsentProbes, 'target')} overdue by over 5 minutes.`,
          'Read the probe function’s log, and check the account’s limit on concurrent Lambdas.',
        )
      : passed('Probes', 'sent when they are due.'),
    undelivered > 0
      ? failed(
          'Delivery',
          `${counted(undelivered, 'message')} could not be delivered for 5 minutes or more.`,
          'Fix any Slack failure above. Otherwise read the reason in the work function’s log in CloudWatch.',
        )
      : passed('Delivery', 'no message is overdue.'),
  ];
}

/** The stack signs in to Google as itself, so its own reads are what show whether that works. */
async function examineReads({ targets }: Fleet, table: string): Promise<Checkup[]> {
  const projects = projectsOf(targets).filter(({ cloudProject }) => cloudProject);
  const states = await awsStore(table).cloudProjects.all();
  return projects.map(({ project, cloudProject }) => {
    const [state, check] = [states.get(project), `The stack’s reads of ${cloudProject}`];
    if (state?.problem) return problemCheckup(check, state.problem, cloudProject ?? '');
    return state?.surveyedAt ? passed(check, 'the latest worked.') : skipped(check, 'there has been none yet.');
  });
}

async function examineTopic({ targets }: Fleet, topicArn: string, testAlert: boolean): Promise<Checkup[]> {
  if (targets.every(({ notify }) => notify !== 'page')) return [];
  return [await tryReceiver({ ...SENDER, page: (page) => publish(topicArn, page) }, TOPIC, 'SNS topic', testAlert)];
}

export async function examineStack(fleet: Fleet, testAlert: boolean): Promise<Checkup[]> {
  try {
    return await onAws(async () => {
      const { table, url, pageTopicArn } = await readDeployment(fleet.config.stackName);
      return [
        passed('Stack', `deployed at ${url}`),
        await examineSecrets(fleet),
        ...(await examineTicks(fleet, table)),
        ...(await examineReads(fleet, table)),
        ...(await examineTopic(fleet, pageTopicArn, testAlert)),
      ];
    });
  } catch (error) {
    return [failed('Stack', 'could not be read from AWS.', messageOf(error))];
  }
}
