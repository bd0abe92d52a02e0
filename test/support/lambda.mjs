// Runs one bundle as Lambda does: loaded once, then handed one event after another.
import { pathToFileURL } from 'node:url';

const { handler } = await import(pathToFileURL(process.argv[2]).href);
process.on('message', async (event) => {
  const startedAt = performance.now();
  const outcome = await handler(event, {}).then(
    (result) => ({ result }),
    (error) => ({ error: error.stack }),
  );
  process.send({ ...outcome, ms: performance.now() - startedAt, residentMb: process.memoryUsage.rss() / 2 ** 20 });
});
process.send('ready');
