import { CONFIG_NAME, findConfig } from '../local/config-file.ts';
import { print } from '../local/terminal.ts';
import type { RunOptions } from './run.ts';

export async function start(options: RunOptions): Promise<void> {
  if (findConfig(options.config)) return (await import('./run.ts')).run(options);
  print(`There is no ${CONFIG_NAME} here, so this is the demo.\n`);
  return (await import('./demo.ts')).demo();
}
