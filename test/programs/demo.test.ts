import { expect } from 'vitest';
import { eventually, it } from '../support/desk.ts';

it('in a terminal, the demo goes on to serve its day on the dashboard until it is stopped', async ({ desk }) => {
  desk.env.NODE_OPTIONS = '--import=data:text/javascript,process.stdout.isTTY=true';
  const run = desk.start(['demo']);
  const link = () => /Ctrl-C stops it\.\n(http:\S+)\n/.exec(run.out)?.[1];
  await eventually(link).toBeDefined();
  const opened = await fetch(link(), { redirect: 'manual' });
  const [cookie] = opened.headers.get('set-cookie').split(';');
  const page = await (await fetch(new URL('/', link()), { headers: { cookie } })).text();
  expect(page).toContain('Open incidents');
  expect((await run.stop('SIGINT')).code).toBe(0);
});
