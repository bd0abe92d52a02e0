import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';
import { listen } from '../../infra/local/listen.ts';

export const APP_TOKEN = 'xapp-1-sandbox-app-token';

/** Adds Socket Mode to the Slack of `Desk.connect`. */
export async function startSocketMode(desk, world) {
  const server = createServer();
  const sockets = new WebSocketServer({ server });
  const { url, close } = await listen(server);
  const slack = {
    connections: 0,
    acks: [],
    isDown: false,
    send(message) {
      for (const socket of sockets.clients) socket.send(JSON.stringify(message));
    },
    drop() {
      for (const socket of sockets.clients) socket.terminate();
    },
  };
  desk.keep({ close: () => slack.drop() ?? close() });
  sockets.on('connection', (socket) => {
    socket.on('message', (data) => slack.acks.push(JSON.parse(data)));
    socket.send(JSON.stringify({ type: 'hello', num_connections: 1 }));
    slack.connections++;
  });
  const { handle } = world.slack;
  world.slack.handle = (address, request) => {
    if (!address.endsWith('apps.connections.open')) return handle(address, request);
    if (slack.isDown) return { status: 503, body: {} };
    const isKnown = request.headers.authorization === `Bearer ${APP_TOKEN}`;
    return {
      status: 200,
      body: isKnown ? { ok: true, url: url.replace('http', 'ws') } : { ok: false, error: 'invalid_auth' },
    };
  };
  return slack;
}
