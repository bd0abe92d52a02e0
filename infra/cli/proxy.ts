import { addressIn, isPlainHttpToGoogle } from '../../functions/common/address.ts';
import { redact } from '../../functions/common/redact.ts';
import { MINUTE } from '../../functions/common/time.ts';
import { UsageError } from '../../functions/common/usage-error.ts';
import { GOOGLE_URL, tokenName } from '../../functions/targets/fleet.ts';
import { fromEnvironment, loadEnvironment } from '../local/environment.ts';
import { outliveTerminal, untilStopped } from '../local/signals.ts';
import { keepMemoryLow } from '../proxy/memory.ts';
import { startProxy } from '../proxy/server.ts';

export interface ProxyOptions {
  config?: string;
  project: string;
  url: string;
  port: number;
  upstream?: string;
  service?: string;
}

function baseUrlIn(option: string, value: string): URL {
  const url = addressIn(option, value.trim());
  if (url.search || url.hash) throw new UsageError(`${option} must have no query in it.`);
  return url;
}

export async function proxy(options: ProxyOptions): Promise<void> {
  loadEnvironment(options);
  const { project, port, service } = options;
  const [monitor, upstream] = [
    baseUrlIn('--url', options.url),
    baseUrlIn('--upstream', options.upstream ?? GOOGLE_URL),
  ];
  if (isPlainHttpToGoogle(upstream))
    throw new UsageError('--upstream must start with https for an address of Google’s.');
  if (['127.0.0.1', 'localhost'].includes(upstream.hostname) && upstream.port === String(port))
    throw new UsageError('--upstream is the proxy’s own address. Give that of Google, or of your gateway.');
  const token = fromEnvironment(tokenName(project));
  if (!token)
    throw new UsageError(
      `Set ${tokenName(project)}, in the environment or in .env, to the value that it has for the monitor.`,
    );
  let toldAt = 0;
  const onError = ({ message }: Error): void => {
    if (Date.now() - toldAt < MINUTE) return;
    toldAt = Date.now();
    process.stderr.write(`Calls go on, but asking the monitor failed: ${redact(message, [token])}\n`);
  };
  outliveTerminal();
  const stopped = untilStopped();
  const server = await startProxy({
    url: monitor.href,
    project,
    token,
    service,
    onError,
    upstream,
    port,
    onBytes: keepMemoryLow(),
  });
  process.stdout.write(`Forwarding ${server.url} to ${upstream.href} for the project ${project}. Ctrl-C stops it.\n`);
  await stopped;
  await server.close();
}
