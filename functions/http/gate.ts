import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { gateOf } from '../core/gate.ts';
import { withStatedLimits } from '../core/limits.ts';
import { iso, MINUTE, SECOND } from '../core/time.ts';
import { emptyTraffic } from '../core/traffic.ts';
import { readWatches, type Store } from '../store/store.ts';
import { bearerToken, openTarget } from './access.ts';
import type { Host } from './host.ts';

/** A client that has missed three polls is taken to be gone. */
const ASKED_LATELY_MS = 2 * MINUTE;
const RENEW_AFTER_MS = 50 * SECOND;

/** Notes that `client` has asked, and counts those that have lately. */
async function countClients(store: Store, target: string, client: string | undefined, now: number): Promise<number> {
  const clients = store.clients(target);
  const seen = await clients.all();
  if (client !== undefined && now - (seen.get(client) ?? 0) >= RENEW_AFTER_MS)
    await (await clients.open(client)).tryWrite({ value: now });
  return 1 + [...seen].filter(([id, at]) => id !== client && now - at < ASKED_LATELY_MS).length;
}

export async function gateRoute(host: Host, c: Context): Promise<Response> {
  const configured = await openTarget(host, bearerToken(c), c.req.param('project') ?? '', c.req.param('model') ?? '');
  const client = c.req.query('client') || undefined;
  if (client && !/^[!-~]{1,100}$/.test(client))
    throw new HTTPException(400, { message: '"client" must be up to 100 ASCII characters, with no spaces.' });
  const store = await host.store();
  const state = await store.targets.read(configured.id);
  // While all is well, a poll is one read and no write.
  const watches = await readWatches(store, state.watches);
  const traffic = watches.length > 0 ? await store.traffic.read(configured.id) : emptyTraffic();
  const now = host.now();
  const gate = gateOf({ target: withStatedLimits(configured, state.stated, now), state, watches, traffic, now });
  const clients = gate.state === 'open' ? 1 : await countClients(store, configured.id, client, now);
  const clientRpm = gate.maxRpm === null ? null : Number((gate.maxRpm / clients).toPrecision(4));
  return c.json({ ...gate, retryAt: iso(gate.retryAt), clientRpm }, 200, { 'cache-control': 'no-store' });
}
