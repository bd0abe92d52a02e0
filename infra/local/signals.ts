import { once } from 'node:events';

/** For a command that serves: losing its terminal, or the reader of its output, does not stop it. */
export function outliveTerminal(): void {
  process.on('SIGHUP', () => undefined);
  process.stdout.removeAllListeners('error').on('error', () => undefined);
}

export function untilStopped(): Promise<unknown> {
  return Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
}
