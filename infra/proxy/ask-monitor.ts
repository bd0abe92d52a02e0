import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import type { MonitorFetch } from '../../functions/client/monitor.ts';
import { transportFor } from './transport.ts';

/** Node's own `fetch` would add a third to the proxy's memory. */
export const askMonitor: MonitorFetch = (url, { body, ...options }) =>
  new Promise((resolve, reject) => {
    const onReply = (reply: IncomingMessage): void =>
      resolve({ status: reply.statusCode ?? 0, text: () => text(reply) });
    transportFor(url).request(url, options, onReply).on('error', reject).end(body);
  });
