/** Secrets are filed by who may read them, so that a function can be granted one folder. */
export type Folder = 'gemini' | 'slack' | 'inbound';

/** In SSM it holds the file's content, and not its path. */
export const GOOGLE_CREDENTIALS = 'GOOGLE_APPLICATION_CREDENTIALS';

export function folderOf(variable: string): Folder {
  if (variable === 'SLACK_BOT_TOKEN') return 'slack';
  return variable === 'SLACK_SIGNING_SECRET' || variable.startsWith('QUOTA_CANARY_TOKEN_') ? 'inbound' : 'gemini';
}

export function folderPath(stackName: string, folder: Folder): string {
  return `/${stackName}/${folder}/`;
}

/** Where in SSM the secret of an environment variable is kept. */
export function secretPath(stackName: string, variable: string): string {
  return folderPath(stackName, folderOf(variable)) + variable;
}

export interface Deployment {
  table: string;
  url: string;
  /** Of the function that reads from Google Cloud. */
  roleArn: string;
}

/** Where a stack says what its table, its URL and its role are. */
export function deploymentPath(stackName: string): string {
  return `/${stackName}/deployment`;
}
