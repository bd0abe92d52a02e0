import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { CLEAN_ENV } from './cli.ts';

/** Starts a bundle in a process of its own. */
export async function startFunction(file, environment) {
  const env = { ...CLEAN_ENV, AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true', ...environment };
  const child = fork(fileURLToPath(new URL('lambda.mjs', import.meta.url)), [file], {
    env,
    execArgv: [],
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  const lambda = {
    log: '',
    close: () => child.kill(),
    async invoke(event) {
      child.send(event);
      const [outcome] = await once(child, 'message');
      if (outcome.error) throw new Error(outcome.error);
      return outcome;
    },
  };
  child.stdout.on('data', (text) => {
    lambda.log += text;
  });
  await once(child, 'message');
  return lambda;
}
