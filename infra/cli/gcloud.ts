import { unique } from '../../functions/common/lists.ts';
import { UsageError } from '../../functions/common/usage-error.ts';
import { cloudProject as cloudProjectType } from '../../functions/config/values.ts';
import { API_KEYS, MONITORING, NEEDS, QUOTAS } from '../../functions/google/problem.ts';
import type { Config, Target } from '../../functions/targets/fleet.ts';
import { print } from '../local/terminal.ts';
import { loadFleet, type Options } from './setup.ts';

interface GcloudOptions extends Options {
  deployed?: boolean;
  roleArn?: string;
  member?: string;
  hostProject?: string;
}

/** The lines that make an identity for the monitor and set MEMBER to it, and those that follow its grants. */
interface Identity {
  before: string[];
  after: string[];
}

const APIS = [MONITORING, QUOTAS, API_KEYS].join(' ');

function federation(roleArn: string, host: string, { stackName }: Config): Identity {
  const [, partition, account, role] =
    /^arn:(aws[a-z-]*):iam::(\d{12}):role\/(?:[\w+=,.@-]+\/)*([\w+=,.@-]{1,64})$/.exec(roleArn) ?? [];
  if (!role) throw new UsageError('The role must be given by its ARN, such as arn:aws:iam::123456789012:role/NAME.');
  const pool = `${stackName.toLowerCase().slice(0, 28)}-aws`;
  const path = `projects/\${NUMBER}/locations/global/workloadIdentityPools/${pool}`;
  const roleName = "assertion.arn.extract('assumed-role/{role_name}/')";
  return {
    before: [
      `# Let the AWS role ${role} sign in with no key. Google wants billing on ${host} for this.`,
      `gcloud services enable iam.googleapis.com sts.googleapis.com iamcredentials.googleapis.com --project=${host}`,
      `NUMBER=$(gcloud projects describe ${host} --format='value(projectNumber)')`,
      `gcloud iam workload-identity-pools create ${pool} --location=global --project=${host}`,
      `gcloud iam workload-identity-pools providers create-aws lambda --location=global --project=${host} \\`,
      `  --workload-identity-pool=${pool} --account-id=${account} \\`,
      // The whole ARN of a Lambda's session can be longer than the 127 bytes that a subject may have.
      `  --attribute-mapping="google.subject=${roleName},attribute.aws_role=${roleName}" \\`,
      `  --attribute-condition="assertion.arn.startsWith('arn:${partition}:sts::${account}:assumed-role/${role}/')"`,
      `MEMBER="principalSet://iam.googleapis.com/${path}/attribute.aws_role/${role}"`,
    ],
    after: [
      '# Add the line that this prints to the config, and deploy again.',
      `echo "google: { identityProvider: ${path}/providers/lambda }"`,
    ],
  };
}

function existing(member: string): Identity {
  if (!/^(?:user|group|serviceAccount):[\w.+-]+@[\w.-]+$/.test(member))
    throw new UsageError(
      '--member must be like user:you@example.com or serviceAccount:name@project.iam.gserviceaccount.com.',
    );
  return { before: [`MEMBER=${member}`], after: [] };
}

function person(host: string): Identity {
  return {
    before: [
      '# For your own Google account, on this machine. For the deployed stack, add --deployed.',
      'MEMBER="user:$(gcloud config get-value account)"',
    ],
    after: [
      `gcloud projects add-iam-policy-binding ${host} --member="$MEMBER" --role=roles/serviceusage.serviceUsageConsumer --condition=None`,
      'gcloud auth application-default login',
      `gcloud auth application-default set-quota-project ${host}`,
    ],
  };
}

/** Google's own roles for these would allow much more: reading the keys themselves, and creating resources. */
const CUSTOM_ROLES = {
  developerApi: {
    name: 'quotaCanaryKeyNames',
    permission: NEEDS[API_KEYS],
    apis: [QUOTAS, API_KEYS],
    roles: [NEEDS[QUOTAS]],
    purpose: 'Read the usage, the limits and the keys’ names',
  },
  vertex: {
    name: 'quotaCanaryProbe',
    permission: 'aiplatform.endpoints.predict',
    apis: ['aiplatform.googleapis.com'],
    roles: [],
    purpose: 'Probe Vertex AI, and read the usage',
  },
};

function grants({ cloudProject: project, provider }: Target): string[] {
  const { name, permission, apis, roles, purpose } = CUSTOM_ROLES[provider];
  return [
    `# ${purpose} of ${project}.`,
    `gcloud services enable ${[MONITORING, ...apis].join(' ')} --project=${project}`,
    `gcloud iam roles create ${name} --project=${project} --permissions=${permission}`,
    ...[NEEDS[MONITORING], ...roles, `projects/${project}/roles/${name}`].map(
      (role) => `gcloud projects add-iam-policy-binding ${project} --member="$MEMBER" --role=${role} --condition=None`,
    ),
  ];
}

/** Prints the lines that let the monitor read from Google Cloud. It runs none of them. */
export async function gcloud(options: GcloudOptions): Promise<void> {
  const { config } = loadFleet(options);
  const projects = unique(config.targets.flatMap(({ cloudProject }) => cloudProject ?? []));
  if (!projects[0])
    throw new UsageError(
      'No project in the config has a cloudProject. Add one, as in "cloudProject: shop-prod-123456".',
    );
  const { data: host, error } = cloudProjectType.safeParse(options.hostProject ?? projects[0]);
  if (error) throw new UsageError(`--host-project ${error.issues[0]?.message}`);
  const account = options.deployed && (await import('./account.ts'));
  const roleArn = account
    ? (await account.onAws(() => account.readDeployment(config.stackName))).roleArn
    : options.roleArn;
  if (account && !roleArn)
    throw new UsageError('The deployed stack does not say what its role is. Run "npx cdk deploy" first.');
  const { before, after } = roleArn
    ? federation(roleArn, host, config)
    : options.member
      ? existing(options.member)
      : person(host);
  const kinds = new Map(
    config.targets
      .filter(({ cloudProject }) => cloudProject)
      .map((target) => [`${target.cloudProject} ${target.provider}`, target]),
  );
  const hostApis = projects.includes(host) ? [] : [`gcloud services enable ${APIS} --project=${host}`];
  print(
    [[...before, ...hostApis], ...[...kinds.values()].map(grants), after]
      .map((lines) => lines.join('\n'))
      .join('\n\n')
      .trim(),
  );
}
