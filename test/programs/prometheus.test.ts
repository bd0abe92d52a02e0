import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect } from 'vitest';
import { serve } from '../../infra/local/serve.ts';
import { busyDay } from '../support/dashboard.ts';
import { eventually, it } from '../support/desk.ts';

it('promtool accepts /metrics, and Prometheus scrapes it', async ({ desk }) => {
  const story = await busyDay({ start: '21:00' }).until('22:00');
  story.secrets.set('QUOTA_CANARY_READ_TOKEN', 'read');
  const monitor = desk.keep(await serve(story.app.fetch));
  const get = (path) => fetch(monitor.url + path, { headers: { authorization: 'Bearer read' } });
  const check = (input) => execFileSync('promtool', ['check', 'metrics'], { input, stdio: 'pipe' });
  const text = await (await get('/metrics')).text();
  check(text);
  expect(() => check(`${text}broken{ 1\n`)).toThrow();

  const job = {
    job_name: 'quota-canary',
    authorization: { credentials: 'read' },
    static_configs: [{ targets: [new URL(monitor.url).host] }],
  };
  desk.write('prometheus.yml', { global: { scrape_interval: '1s' }, scrape_configs: [job] });
  const free = await serve(() => new Response());
  await free.close();
  const flags = [
    '--config.file=prometheus.yml',
    '--storage.tsdb.path=data',
    `--web.listen-address=${new URL(free.url).host}`,
  ];
  const prometheus = spawn('prometheus', flags, { cwd: desk.folder, stdio: 'ignore' });
  desk.keep({ close: () => prometheus.kill() && once(prometheus, 'close') });
  const query = (expression) =>
    fetch(`${free.url}/api/v1/query?query=${encodeURIComponent(expression)}`)
      .then((response) => response.json())
      .then(({ data }) => data.result.map(({ metric, value }) => [metric.project, metric.model, Number(value[1])]));
  await eventually(() => query('quota_canary_failing == 1')).toEqual([['search', 'gemini-4-neon', 1]]);
  const status = await (await get('/v1/status')).json();
  expect((await query('quota_canary_requests_today / quota_canary_daily_request_limit')).sort()).toEqual(
    status.map(({ project, model, requestsToday, rpd }) => [project, model, requestsToday / rpd]).sort(),
  );
});
