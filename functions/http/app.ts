import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { Hono } from 'hono/tiny';
import { redact } from '../core/redact.ts';
import { messageOf } from '../core/usage-error.ts';
import type { Host } from './host.ts';
import { slackRoute } from './slack.ts';

const MOST_BODY_BYTES = 256 * 1024;

/** The routes, the same on both hosts. All but Slack's load on demand, to keep its 3 s deadline far off on a cold start. */
export function createApp(host: Host): Hono {
  const app = new Hono();
  app.use(bodyLimit({ maxSize: MOST_BODY_BYTES, onError: (c) => c.json({ error: 'The body is over 256 KB.' }, 413) }));
  app.post('/slack', (c) => slackRoute(host, c));
  app.get('/healthz', async (c) => (await import('./health.ts')).healthRoute(host, c));
  app.post('/v1/observations', async (c) => (await import('./observations.ts')).observationsRoute(host, c));
  app.get('/v1/gate/:project/:model{.+}', async (c) => (await import('./gate.ts')).gateRoute(host, c));
  app.notFound((c) => c.json({ error: 'No such route.' }, 404));
  app.onError((error, c) => {
    if (error instanceof HTTPException) return c.json({ error: error.message }, error.status);
    host.log({ event: 'failure', what: 'request', error: redact(messageOf(error)) });
    return c.json({ error: 'The monitor could not serve this request.' }, 503);
  });
  return app;
}
