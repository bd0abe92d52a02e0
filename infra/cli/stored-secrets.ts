import { DeleteParametersCommand, paginateGetParametersByPath, type SSMClient } from '@aws-sdk/client-ssm';
import { FOLDERS, folderPath } from '../../functions/aws/parameters.ts';
import { chunks } from '../../functions/common/lists.ts';
import { messageOf } from '../../functions/common/usage-error.ts';
import { remark } from '../local/terminal.ts';

/** The stack's secrets by path. Someone who may only write them is told so, and gets none. */
export async function readStored(client: SSMClient, stackName: string): Promise<Map<string, string | undefined>> {
  const stored = new Map<string, string | undefined>();
  try {
    for (const folder of FOLDERS) {
      const input = { Path: folderPath(stackName, folder).slice(0, -1), WithDecryption: true };
      for await (const page of paginateGetParametersByPath({ client }, input))
        for (const { Name: path = '', Value: value } of page.Parameters ?? []) stored.set(path, value);
    }
  } catch (error) {
    if (!/AccessDenied/.test((error as Error).name)) throw error;
    remark(`Cannot look for old tokens in SSM without ssm:GetParametersByPath. AWS said: ${messageOf(error)}`);
  }
  return stored;
}

export async function deleteStored(client: SSMClient, paths: string[]): Promise<void> {
  for (const names of chunks(paths, 10)) await client.send(new DeleteParametersCommand({ Names: names }));
}
