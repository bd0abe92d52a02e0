import type { ClientRequest, IncomingMessage } from 'node:http';
import { leadingModel } from '../../functions/client/call.ts';

const MB = 1024 * 1024;
const MOST_SEARCHED_BYTES = 4 * MB;

/** The memory that all calls share for keeping their bodies. Large ones leave some of it to small ones. */
export class Room {
  #free = 24 * MB;

  take(bytes: number, total: number): boolean {
    const fits = bytes <= this.#free - (total > MB / 4 ? 3 * MB : 0);
    if (fits) this.#free -= bytes;
    return fits;
  }

  giveBack(bytes: number): void {
    this.#free += bytes;
  }
}

/** A call's body, which goes upstream as it arrives. While there is room, a copy is kept for a retry. */
export class RequestBody {
  readonly #request: IncomingMessage;
  readonly #room: Room;
  #chunks: Buffer[] = [];
  #length = 0;
  #reserved = 0;
  #isKept: boolean;
  #isSent = false;

  constructor(request: IncomingMessage, room: Room) {
    this.#request = request;
    this.#room = room;
    this.#isKept = this.#reserve(Number(request.headers['content-length'] ?? 0));
    request.on('data', this.#keep);
    this.#readAhead();
  }

  /** A socket that nobody reads does not show that its caller has hung up, so a call that waits is read while it fits. */
  #readAhead(): void {
    if (this.#isKept) this.#request.resume();
    else this.#request.pause();
  }

  #reserve(total: number): boolean {
    if (total > this.#reserved && !this.#room.take(total - this.#reserved, total)) return false;
    this.#reserved = Math.max(total, this.#reserved);
    return true;
  }

  readonly #keep = (chunk: Buffer): void => {
    this.#chunks.push(chunk);
    this.#length += chunk.length;
    this.#isKept &&= this.#reserve(this.#length);
    if (!this.#isSent) this.#readAhead();
    else if (!this.#isKept) this.release();
  };

  /** Reads on until the body has named its model, has ended, or is too large to hold back. */
  start(): Promise<string> {
    const request = this.#request;
    return new Promise((resolve) => {
      const stop = (text: string): void => {
        request.off('data', onData).off('end', onEnd).off('close', onEnd);
        resolve(text);
      };
      const onEnd = (): void => stop(Buffer.concat(this.#chunks).toString());
      const onData = (): void => {
        const first = Buffer.concat(this.#chunks, Math.min(this.#length, 200)).toString();
        if (leadingModel(first) || !this.#isKept || this.#length > MOST_SEARCHED_BYTES) stop(first);
      };
      request.on('data', onData).on('end', onEnd).on('close', onEnd).resume();
    });
  }

  get canResend(): boolean {
    return this.#isKept && this.#request.readableEnded;
  }

  sendTo(upstream: ClientRequest): void {
    for (const chunk of this.#chunks) upstream.write(chunk);
    this.#isSent = true;
    if (!this.#isKept) this.release();
    if (this.#request.readableEnded) upstream.end();
    else this.#request.pipe(upstream);
  }

  release(): void {
    this.#request.off('data', this.#keep);
    this.#room.giveBack(this.#reserved);
    [this.#chunks, this.#reserved, this.#isKept] = [[], 0, false];
  }
}
