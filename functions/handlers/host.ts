import type { Host } from '../http/host.ts';
import { environment, fleet, log, now, queue, secrets } from './services.ts';

export const host: Host = {
  fleet,
  store: async () => (await import('./table.ts')).store,
  secret: (name) => secrets.get(name),
  slackApiUrl: environment.SLACK_API_URL,
  assets: new URL('dashboard/', import.meta.url),
  queue,
  now,
  log,
};
