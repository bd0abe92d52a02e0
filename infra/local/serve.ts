import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { type Listening, listen } from './listen.ts';

export function serve(
  handle: (request: Request) => Response | Promise<Response>,
  port = 0,
  host?: string,
): Promise<Listening> {
  return listen(createServer(getRequestListener(handle, { overrideGlobalObjects: false })), port, host);
}
