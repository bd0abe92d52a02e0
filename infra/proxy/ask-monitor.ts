import * as http from 'node:http';
import * as https from 'node:https';
import { text } from 'node:stream/consumers';
import type { MonitorFetch } from '../../functions/client/monitor.ts';

/** Node's own `fetch` would add a third to the proxy's memory. */
export const askMonitor: MonitorFetch = (url, { body, ...options }) =>
  new Promise((resolve, reject) => {
    const onReply = (reply: http.IncomingMessage): void =>
      resolve({ status: reply.statusCode ?? 0, text: () => text(reply) });
    (url.startsWith('https:') ? https : http).request(url, options, onReply).on('error', reject).end(body);
  });
