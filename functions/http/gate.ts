import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { iso } from '../common/time.ts';
import type { GatePolls } from '../gate/polls.io.ts';
import { bearerToken, openTarget } from './access.ts';
import type { Host } from './host.ts';
import { readerOf } from './host.ts';
import type { RateLimit } from './rate-limit.ts';

export async function gateRoute(host: Host, polls: GatePolls, limit: RateLimit, c: Context): Promise<Response> {
  const target = await openTarget(host, bearerToken(c), c.req.param('project') ?? '', c.req.param('model') ?? '');
  limit.admit(target.project, host.now());
  const client = c.req.query('client') ?? '';
  if (!/^[!-~]{0,100}$/.test(client))
    throw new HTTPException(400, { message: '"client" must be up to 100 ASCII characters, with no spaces.' });
  const gate = await polls.poll(await readerOf(host), target, client);
  return c.json({ ...gate, retryAt: iso(gate.retryAt) }, 200, { 'cache-control': 'no-store' });
}
