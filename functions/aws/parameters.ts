/** Secrets are filed by who may read them, so that a function can be granted one folder. */
export const FOLDERS = ['gemini', 'slack', 'inbound', 'outbound'] as const;
export type Folder = (typeof FOLDERS)[number];

/** In SSM it holds the file's content, and not its path. */
export const GOOGLE_CREDENTIALS = 'GOOGLE_APPLICATION_CREDENTIALS';

export const OUTBOUND_SECRETS = ['PAGERDUTY_ROUTING_KEY', 'PAGERDUTY_API_URL', 'WEBHOOK_URL', 'WEBHOOK_SECRET'];

export function folderOf(variable: string): Folder {
  if (variable === 'SLACK_BOT_TOKEN') return 'slack';
  if (OUTBOUND_SECRETS.includes(variable)) return 'outbound';
  return /^(?:SLACK_SIGNING_SECRET$|QUOTA_CANARY_(?:READ_TOKEN$|TOKEN_))/.test(variable) ? 'inbound' : 'gemini';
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
  pageTopicArn: string;
}

/** Where a stack says what its table, its URL, its role and its topic are. */
export function deploymentPath(stackName: string): string {
  return `/${stackName}/deployment`;
}
