import { handle } from 'hono/aws-lambda';
import { createApp } from '../http/app.ts';
import { environment, fleet, log, now, queue, secrets } from './services.ts';

export const handler = handle(
  createApp({
    fleet,
    store: async () => (await import('./table.ts')).store,
    secret: (name) => secrets.get(name),
    slackApiUrl: environment.SLACK_API_URL,
    queue,
    now,
    log,
  }),
);
