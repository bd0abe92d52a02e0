import type * as http from 'node:http';
import { constants, unzipSync } from 'node:zlib';
import { endToEnd } from './headers.ts';

/** A reply, with the part of its body that has been read already. */
export interface UpstreamReply {
  message: http.IncomingMessage;
  read: Buffer[];
}

const MOST_PEEKED_BYTES = 256 * 1024;

/** A gateway may compress although it was asked not to. */
function textOf({ message, read }: UpstreamReply): string {
  if (!/gzip|deflate/.test(message.headers['content-encoding'] ?? '')) return Buffer.concat(read).toString();
  try {
    return unzipSync(Buffer.concat(read), {
      finishFlush: constants.Z_SYNC_FLUSH,
      maxOutputLength: MOST_PEEKED_BYTES,
    }).toString();
  } catch {
    return '';
  }
}

export function peek({ message, read }: UpstreamReply, withinMs: number): Promise<string> {
  return new Promise((resolve) => {
    let length = 0;
    const stop = (): void => {
      clearTimeout(timer);
      message.pause().off('data', onData).off('close', stop);
      resolve(textOf({ message, read }));
    };
    const onData = (chunk: Buffer): void => {
      read.push(chunk);
      length += chunk.length;
      if (length >= MOST_PEEKED_BYTES) stop();
    };
    const timer = setTimeout(stop, withinMs);
    message.on('data', onData).on('close', stop);
  });
}

/** Hands a reply on as it arrives. One that is cut off upstream is cut off here too, so that it is not taken for whole. */
export function relay({ message, read }: UpstreamReply, response: http.ServerResponse): void {
  response.writeHead(message.statusCode ?? 502, endToEnd(message));
  for (const chunk of read) response.write(chunk);
  if (!message.headers['content-length']) response.flushHeaders();
  const cutIfBroken = (): void => void (message.readableEnded || response.destroy());
  if (message.closed) cutIfBroken();
  message.on('close', cutIfBroken).pipe(response);
}
