import type { MiddlewareHandler } from 'hono';
import { compress } from 'hono/compress';
import { HTTPException } from 'hono/http-exception';
import { Hono } from 'hono/tiny';
import { isSameSecret } from '../common/secret.ts';
import type { SharedReads } from '../dashboard/reads.io.ts';
import { READ_TOKEN } from '../targets/fleet.ts';
import { statusJson } from '../targets/status-json.ts';
import { bearerTokenIn } from './access.ts';
import { type Host, readerOf } from './host.ts';

/** The routes that other tools read. */
export function statusRoutes(host: Host, reads: SharedReads): Hono {
  const withReadToken: MiddlewareHandler = async (c, next) => {
    const expected = (await host.secret(READ_TOKEN))?.trim();
    if (!expected) throw new HTTPException(404, { message: `This route is off until ${READ_TOKEN} is set.` });
    if (!isSameSecret(bearerTokenIn(c) ?? '', expected))
      throw new HTTPException(401, { message: `Send ${READ_TOKEN} as "Authorization: Bearer TOKEN".` });
    c.header('cache-control', 'no-store');
    await next();
  };
  return new Hono()
    .get('/v1/status', withReadToken, compress(), async (c) =>
      c.json(statusJson(await reads.overview(await readerOf(host)))),
    )
    .get('/metrics', withReadToken, compress(), async (c) => {
      const { metricsText, METRICS_TYPE } = await import('../targets/metrics.ts');
      return c.body(await metricsText(await reads.overview(await readerOf(host))), 200, {
        'content-type': METRICS_TYPE,
      });
    });
}
