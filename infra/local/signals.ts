import { once } from 'node:events';

/** For a command that serves until it is told to stop. Losing its terminal, or the reader of its output, does not tell it. */
export function untilStopped(): Promise<unknown> {
  process.on('SIGHUP', () => undefined);
  process.stdout.removeAllListeners('error').on('error', () => undefined);
  return Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
}
