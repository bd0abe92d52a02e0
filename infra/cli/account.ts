import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { BOUNDED } from '../../functions/aws/client-config.ts';
import { type Deployment, deploymentPath } from '../../functions/aws/parameters.ts';
import { messageOf, UsageError } from '../../functions/common/usage-error.ts';

// The user's own AWS account, reached with the usual profile or variables.

/** SSM takes only a few writes a second, and the adaptive mode slows down to that. */
export function ssmClient(): SSMClient {
  return new SSMClient({ ...BOUNDED, retryMode: 'adaptive', maxAttempts: 8 });
}

/** Runs calls to AWS, and says what to do about the usual ways in which they fail. */
export async function onAws<T>(calls: () => Promise<T>): Promise<T> {
  try {
    return await calls();
  } catch (error) {
    const { name, code } = error as NodeJS.ErrnoException;
    const said = messageOf(error);
    if (said === 'Region is missing')
      throw new UsageError('No AWS region is set. Set AWS_REGION, or an AWS_PROFILE that has one.');
    if (/Credentials|ExpiredToken|UnrecognizedClient/.test(name))
      throw new UsageError(`No working AWS credentials were found (${said}). Sign in, or set AWS_PROFILE.`);
    if (/AccessDenied|ResourceNotFound/.test(name))
      throw new UsageError(`AWS refused: ${said}\nCheck that AWS_PROFILE and AWS_REGION are those of the stack.`);
    if (name === 'TimeoutError' || /^E(?:CONN|NOTFOUND|AI_AGAIN|NETUNREACH|HOSTUNREACH)/.test(code ?? ''))
      throw new Error(`Cannot reach AWS (${said || code}). Check the network and AWS_REGION, then try again.`);
    throw error;
  }
}

export async function readDeployment(stackName: string): Promise<Deployment> {
  const client = ssmClient();
  try {
    const { Parameter: parameter } = await client.send(new GetParameterCommand({ Name: deploymentPath(stackName) }));
    return JSON.parse(parameter?.Value ?? '');
  } catch (error) {
    if ((error as Error).name !== 'ParameterNotFound') throw error;
    throw new UsageError(
      `${stackName} is not deployed in ${await client.config.region()}. Run "npx cdk deploy", or set AWS_REGION to its region.`,
    );
  }
}
