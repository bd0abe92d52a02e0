import { once } from 'node:events';
import type { Server } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { UsageError } from '../../functions/common/usage-error.ts';

export interface Listening {
  url: string;
  close(): Promise<void>;
}

const LOOPBACK = '127.0.0.1';

/** Port 0 takes any free one. */
export async function listen(server: Server, port = 0, host = LOOPBACK): Promise<Listening> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== 'EADDRINUSE' && code !== 'EACCES' && host !== LOOPBACK)
      throw new UsageError(
        `Cannot listen on ${host} (${code}). Give --host an address of this machine, or 0.0.0.0 for all of them.`,
      );
    throw new UsageError(
      `Cannot listen on port ${port}: ${code === 'EADDRINUSE' ? 'it is in use' : code}. Choose another with --port.`,
    );
  }
  const { address, port: bound } = server.address() as AddressInfo;
  const name = ['0.0.0.0', '::'].includes(address) ? LOOPBACK : isIPv6(host) ? `[${host}]` : host;
  return {
    url: `http://${name}:${bound}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
