import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { iso, MINUTE, startOfMinute } from '../common/time.ts';
import { readGate } from '../gate/gate.io.ts';
import type { Store } from '../store/store.ts';
import { bearerToken, openTarget } from './access.ts';
import type { Host } from './host.ts';

/** Notes that `client` has asked, and counts those that have in this clock minute or the last. */
async function countClients(store: Store, target: string, client: string | undefined, now: number): Promise<number> {
  const clients = store.clients(target);
  const minute = startOfMinute(now);
  const seen = await clients.all({ from: iso(minute - MINUTE) });
  const id = `${iso(minute)} ${client}`;
  if (client !== undefined && !seen.has(id)) await clients.create(id, { value: client });
  return new Set([...seen.values(), client]).size;
}

export async function gateRoute(host: Host, c: Context): Promise<Response> {
  const configured = await openTarget(host, bearerToken(c), c.req.param('project') ?? '', c.req.param('model') ?? '');
  const client = c.req.query('client') || undefined;
  if (client && !/^[!-~]{1,100}$/.test(client))
    throw new HTTPException(400, { message: '"client" must be up to 100 ASCII characters, with no spaces.' });
  const store = await host.store();
  const gate = await readGate({ fleet: host.fleet(), store, now: host.now }, configured);
  const clients = gate.state === 'open' ? 1 : await countClients(store, configured.id, client, host.now());
  const clientRpm = gate.maxRpm === null ? null : Number((gate.maxRpm / clients).toPrecision(4));
  return c.json({ ...gate, retryAt: iso(gate.retryAt), clientRpm }, 200, { 'cache-control': 'no-store' });
}
