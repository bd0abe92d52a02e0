/** What the stack tells each function. */
export interface Environment {
  STACK_NAME: string;
  TABLE_NAME: string;
  PROBE_QUEUE_URL: string;
  WORK_QUEUE_URL: string;
  PAGE_TOPIC_ARN: string;
  /** Set only to reach a stand-in. */
  SLACK_API_URL?: string;
}

/** The checked config, which ships beside each bundle. */
export const CONFIG_FILE = 'config.json';
