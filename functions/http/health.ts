import type { Context } from 'hono';
import { iso } from '../common/time.ts';
import { ONLY } from '../store/store.ts';
import { STALE_TICK_MS } from '../targets/status.ts';
import type { Host } from './host.ts';

export async function healthRoute(host: Host, c: Context): Promise<Response> {
  const { value, isRewound } = await (await host.store()).ticks.open(ONLY);
  const { at, undelivered, unsentProbes } = value;
  const ok = !isRewound && host.now() - at <= STALE_TICK_MS && unsentProbes === 0;
  return c.json({ ok, lastTickAt: iso(at || null), undelivered, unsentProbes }, ok ? 200 : 503);
}
