/** What the stack tells each function. */
export interface Environment {
  STACK_NAME: string;
  TABLE_NAME: string;
  PROBE_QUEUE_URL: string;
  WORK_QUEUE_URL: string;
  PAGE_TOPIC_ARN: string;
  /** The public function's address, for the one that writes links. */
  FUNCTION_URL?: string;
  /** Set only to reach a stand-in. */
  SLACK_API_URL?: string;
  GOOGLE_API_URL?: string;
  /** A file that someone has added to the function, which is then used instead of the stored secret. */
  GOOGLE_APPLICATION_CREDENTIALS?: string;
}

/** The checked config, which ships beside each bundle. */
export const CONFIG_FILE = 'config.json';
