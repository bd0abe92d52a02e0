import { GetParametersCommand, type Parameter, type SSMClient } from '@aws-sdk/client-ssm';
import { chunks } from '../common/lists.ts';

const NAMES_PER_CALL = 10;

/** Changes with every write, and when a parameter is deleted and made again. */
export function stampOf(parameter: Parameter | undefined): string {
  return `${parameter?.Version} ${parameter?.LastModifiedDate?.getTime()}`;
}

/** Those of `paths` that exist. One call at a time, since the whole account shares 40 a second. */
export async function readParameters(
  client: SSMClient,
  paths: string[],
  decrypt: boolean,
): Promise<Map<string | undefined, Parameter>> {
  const found = new Map<string | undefined, Parameter>();
  for (const names of chunks(paths, NAMES_PER_CALL)) {
    const reply = await client.send(new GetParametersCommand({ Names: names, WithDecryption: decrypt }));
    for (const parameter of reply.Parameters ?? []) found.set(parameter.Name, parameter);
  }
  return found;
}
