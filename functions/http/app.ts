import type { Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { Hono } from 'hono/tiny';
import { getPath } from 'hono/utils/url';
import { SharedReads } from '../dashboard/reads.io.ts';
import { GatePolls } from '../gate/polls.io.ts';
import { dashboardRoutes } from './dashboard.ts';
import { gateRoute } from './gate.ts';
import { healthRoute } from './health.ts';
import type { Host } from './host.ts';
import { observationsRoute } from './observations.ts';
import { RateLimit } from './rate-limit.ts';
import { failure, MOST_BODY_BYTES, type RouteResult, TOO_LARGE } from './result.ts';
import { slackRoute } from './slack.ts';
import { statusRoutes } from './status.ts';

function send(c: Context, { status, json }: RouteResult): Response {
  return json ? c.json(json, status) : c.body(null, status);
}

/** The routes, the same on both hosts. */
export function createApp(host: Host): Hono {
  // Lambda's own form of the address ends in a slash, so a path that is added to it starts with two.
  const app = new Hono({ getPath: (request) => getPath(request).replace(/^\/+/, '/') });
  const polls = new GatePolls();
  const limits = {
    reports: new RateLimit('requests with reports', 100),
    polls: new RateLimit('polls of the gate', 500),
  };
  app.use(bodyLimit({ maxSize: MOST_BODY_BYTES, onError: (c) => send(c, TOO_LARGE) }));
  app.post('/slack', async (c) =>
    send(c, await slackRoute(host, { headers: c.req.header(), body: Buffer.from(await c.req.arrayBuffer()) })),
  );
  app.get('/healthz', (c) => healthRoute(host, c));
  app.post('/v1/observations', (c) => observationsRoute(host, limits.reports, c));
  app.get('/v1/gate/:project/:model{.+}', (c) => gateRoute(host, polls, limits.polls, c));
  const reads = new SharedReads();
  app.route('/', statusRoutes(host, reads));
  app.route('/', dashboardRoutes(host, reads));
  app.notFound((c) => c.json({ error: 'No such route.' }, 404));
  app.onError((error, c) =>
    error instanceof HTTPException
      ? c.json({ error: error.message }, error.status, error.status === 429 ? { 'retry-after': '1' } : {})
      : send(c, failure(host, error)),
  );
  return app;
}
