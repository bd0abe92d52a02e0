import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { listen } from '../../infra/local/listen.ts';
import { it } from '../support/desk.ts';

/** Runs a process that makes two calls and then `ending`. It prints the client's errors, such as a poll's timeout. */
async function runWorker(desk, monitor, ending) {
  const { url } = desk.keep(
    await listen(
      createServer((request, response) =>
        request.url.includes('/models/') ? response.end('{}') : monitor(request, response),
      ),
    ),
  );
  desk.write(
    'worker.mjs',
    `import { createCanaryFetch } from '${pathToFileURL(resolve('dist/client/index.js'))}';
    const canary = createCanaryFetch({ url: '${url}', project: 'shop', token: 't', onError: (error) => console.log(error.name) });
    for (const _ of [1, 2]) console.log(await (await canary('${url}/v1/models/m:generateContent', { method: 'POST' })).text());
    ${ending}`,
  );
  return desk.start([], '', 'worker.mjs').ended;
}

it('a process ends without waiting for a monitor that hangs', async ({ desk }) => {
  expect(await runWorker(desk, () => undefined, '')).toMatchObject({ code: 0, out: '{}\n{}\n' });
});

it('a process that awaits flush lives until its report is answered', async ({ desk }) => {
  const monitor = (request, response) => request.method === 'POST' && setTimeout(() => response.end('{}'), 100);
  expect(await runWorker(desk, monitor, "await canary.flush(); console.log('flushed');")).toMatchObject({
    code: 0,
    out: '{}\n{}\nflushed\n',
  });
});
