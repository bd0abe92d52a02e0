import type { Context } from 'hono';
import { iso } from '../common/time.ts';
import { ONLY } from '../store/store.ts';
import { STALE_TICK_MS } from '../targets/status.ts';
import type { Host } from './host.ts';

export async function healthRoute(host: Host, c: Context): Promise<Response> {
  const { at, undelivered } = await (await host.store()).ticks.read(ONLY);
  const ok = host.now() - at <= STALE_TICK_MS;
  return c.json({ ok, lastTickAt: iso(at || null), undelivered }, ok ? 200 : 503);
}
