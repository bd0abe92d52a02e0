import type { Context, MiddlewareHandler } from 'hono';
import { compress } from 'hono/compress';
import { Hono } from 'hono/tiny';
import { DateTime } from 'luxon';
import { weekOf } from '../common/calendar.ts';
import { layout, type Page } from '../dashboard/pages/layout.ts';
import { brokenPage, noEntryPage, notFoundPage } from '../dashboard/pages/notices.ts';
import { overviewPage } from '../dashboard/pages/overview.ts';
import { reportsPage, weekPage } from '../dashboard/pages/reports.ts';
import { targetPage } from '../dashboard/pages/target.ts';
import type { SharedReads } from '../dashboard/reads.io.ts';
import type { Reader } from '../jobs/runtime.ts';
import { readReportWeeks } from '../report/report.io.ts';
import { HISTORY_KEPT_MS } from '../store/store.ts';
import { type Assets, readAssets } from './assets.ts';
import { type Host, readerOf } from './host.ts';
import { logFailure } from './result.ts';
import { signIn } from './sign-in.ts';

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

const withHeaders: MiddlewareHandler = (c, next) => {
  for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
  return next();
};

/** The dashboard. None of it writes, and only its script, styles and icon are open to strangers. */
export function dashboardRoutes(host: Host, reads: SharedReads): Hono {
  const app = new Hono();
  let loading: Promise<Assets> | undefined;
  const assets = (): Promise<Assets> => {
    loading ??= readAssets(host.assets);
    return loading;
  };
  const page = (path: string, build: (reader: Reader, c: Context) => Promise<Page>): void => {
    const answer = async (c: Context): Promise<Page | Response> => {
      const entry = await signIn(host, c);
      if (entry === 'signed_in') return build(await readerOf(host), c);
      return typeof entry === 'string' ? noEntryPage(entry) : entry;
    };
    app.get(path, withHeaders, compress(), async (c) => {
      const result = await answer(c).catch((error) => {
        logFailure(host, error);
        return brokenPage();
      });
      return !('content' in result) ? result : c.html(layout(result, (await assets()).version), result.status ?? 200);
    });
  };

  app.get('/assets/:name', withHeaders, compress(), async (c) => {
    const file = (await assets()).files.get(c.req.param('name'));
    if (!file) return c.notFound();
    const headers = { 'content-type': `${file.type}; charset=utf-8`, 'cache-control': 'max-age=31536000, immutable' };
    return c.body(file.text, 200, headers);
  });
  page('/', async (reader, c) => overviewPage(await reads.overview(reader), c.req.query()));
  page('/targets/:id{.+}', async (reader, c) => {
    const target = reader.fleet.target(c.req.param('id') ?? '');
    return target ? targetPage(await reads.target(reader, target)) : notFoundPage('No such target is watched now.');
  });
  page('/reports', async (reader) => reportsPage(await readReportWeeks(reader), reader.fleet.config.timezone));
  page('/reports/:day', async (reader, c) => {
    const day = DateTime.fromFormat(c.req.param('day') ?? '', 'yyyy-MM-dd', { zone: reader.fleet.config.timezone });
    const ageMs = reader.now() - day.toMillis();
    if (!(ageMs >= 0 && ageMs < HISTORY_KEPT_MS)) return notFoundPage('There is no report on that week.');
    return weekPage(await reads.report(reader, weekOf(day.toMillis(), reader.fleet.config.timezone)), reader.now());
  });
  return app;
}
