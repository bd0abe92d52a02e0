import type { Queue } from '../jobs/job.ts';
import type { Reader, Runtime } from '../jobs/runtime.ts';
import type { Store } from '../store/store.ts';
import type { Fleet } from '../targets/fleet.ts';

/** What the routes need. The config and the table load on first use, since Slack's requests need neither. */
export interface Host extends Pick<Runtime, 'secret' | 'now' | 'log'> {
  queue: Queue;
  fleet(): Fleet;
  store(): Promise<Store>;
  slackApiUrl: string | undefined;
  /** The folder of the dashboard's built script and styles. */
  assets: URL;
}

export async function readerOf(host: Host): Promise<Reader> {
  return { fleet: host.fleet(), store: await host.store(), now: host.now };
}
