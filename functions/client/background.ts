/** Marks the client's own requests to the monitor. */
export const USER_AGENT = 'quota-canary-client';

function release(message: unknown): void {
  const { headers, socket } = message as { headers?: string; socket?: { unref?(): void } };
  if (headers?.includes?.(`user-agent: ${USER_AGENT}\r\n`)) socket?.unref?.();
}

/**
 * Lets a process end while the monitor has yet to answer. `fetch` has no option for that, but Node's names each
 * request's socket on this channel, and holds the socket again for whichever request uses it next.
 */
export function releaseMonitorSockets(): void {
  const channel = globalThis.process?.getBuiltinModule?.('node:diagnostics_channel');
  channel?.unsubscribe('undici:client:sendHeaders', release);
  channel?.subscribe('undici:client:sendHeaders', release);
}
