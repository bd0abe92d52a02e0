import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UsageError } from '../../functions/common/usage-error.ts';

export interface Listening {
  url: string;
  close(): Promise<void>;
}

/** Always on loopback. Port 0 takes any free one. */
export async function listen(server: Server, port = 0): Promise<Listening> {
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UsageError(
      `Cannot listen on port ${port}: ${code === 'EADDRINUSE' ? 'it is in use' : code}. Choose another with --port.`,
    );
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
