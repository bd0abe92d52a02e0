// An import of node:http would touch its WebSocket too, which from Node 22 on loads all of `fetch`.
export const http = process.getBuiltinModule('node:http');
const https = process.getBuiltinModule('node:https');

export function transportFor(url: URL | string): typeof http | typeof https {
  return String(url).startsWith('https:') ? https : http;
}
