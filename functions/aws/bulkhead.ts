import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { SECOND } from '../common/time.ts';
import { messageOf } from '../common/usage-error.ts';
import type { Runtime } from '../jobs/runtime.ts';
import { SEND_TIMEOUT_MS, type SendFailure } from '../slack/chat.ts';
import type { Item } from '../store/collection.ts';
import type { Wait } from '../store/records.ts';
import { ONLY } from '../store/store.ts';
import type { Config } from '../targets/fleet.ts';

// A Lambda that waits for a reply takes no other job. Unless something limits them, the sends to one service that
// hangs take up every work Lambda. A queue for each service would do that too, but is paid for even when idle.

const TARGETS_FOR_EACH_LAMBDA = 250;
/** Of Slack, PagerDuty and the webhook, there are two besides the one that asks. */
const OTHER_SERVICES = 2;
/** A service that is well has answered by then. */
const USUAL_REPLY_MS = 2 * SECOND;
/** With the send's own time, this fits in its lease. */
const LONGEST_WAIT_FOR_ROOM_MS = 4 * SECOND;
const LOOK_EVERY_MS = 50;
const NO_ROOM: SendFailure = { ok: false, error: 'not sent yet, since earlier sends have had no reply' };

export function workLambdasFor({ targets }: Pick<Config, 'targets'>): number {
  return Math.max(OTHER_SERVICES + 2, Math.ceil(targets.length / TARGETS_FOR_EACH_LAMBDA));
}

/** Each service may keep one Lambda waiting, and more only while that leaves one for each of the others. */
function hasRoom(waits: Wait[], { lambda, service }: Wait, lambdas: number): boolean {
  const waiting = new Set([lambda, ...waits.map((wait) => wait.lambda)]);
  return waiting.size <= lambdas - OTHER_SERVICES || waits.every((wait) => wait.service !== service);
}

/** Keeps a list in the table of the Lambdas that are waiting for a reply. */
export class Bulkhead {
  readonly #host: Pick<Runtime, 'store' | 'now' | 'log'>;
  readonly #lambdas: number;
  readonly #lambda = randomUUID();
  /** The sends of this Lambda to one service share a place in the list. */
  readonly #places = new Map<string, { sends: number; notedAt: number; maySend: Promise<boolean> }>();
  #lastWrite: Promise<unknown> = Promise.resolve();

  constructor(host: Pick<Runtime, 'store' | 'now' | 'log'>, lambdas: number) {
    this.#host = host;
    this.#lambdas = lambdas;
  }

  /** It fails without sending if the service hangs and has no room. The send is then retried like any that failed. */
  async during<T>(service: string, send: () => Promise<T>): Promise<T | SendFailure> {
    const { now } = this.#host;
    const place = this.#places.get(service) ?? {
      sends: 0,
      notedAt: now(),
      // A table that is slow must not stop an alert.
      maySend: Promise.race([this.#enter(service), sleep(LONGEST_WAIT_FOR_ROOM_MS, true, { ref: false })]),
    };
    this.#places.set(service, place);
    place.sends++;
    try {
      return (await place.maySend) ? await send() : NO_ROOM;
    } finally {
      // The result does not wait for the table, or an accepted send might outlast its lease unrecorded.
      if (--place.sends === 0) {
        this.#places.delete(service);
        void this.#change(service, (others) => others);
      } else if (now() - place.notedAt > USUAL_REPLY_MS / 2 && (await place.maySend)) {
        place.notedAt = now();
        void this.#change(service, (others, own) => [...others, own]);
      }
    }
  }

  /** Lambda freezes whatever a handler leaves unfinished. */
  async settle(): Promise<void> {
    await this.#lastWrite;
  }

  async #enter(service: string): Promise<boolean> {
    const { now } = this.#host;
    const until = now() + LONGEST_WAIT_FOR_ROOM_MS - 2 * LOOK_EVERY_MS;
    while (now() < until) {
      const waits = await this.#change(service, (others, own) =>
        hasRoom(others, own, this.#lambdas) ? [...others, own] : others,
      );
      const same = waits.filter((wait) => wait.service === service);
      if (same.length === 0 || same.some(({ lambda }) => lambda === this.#lambda)) return true;
      if (same.every(({ since }) => now() - since > USUAL_REPLY_MS)) return false;
      await sleep(LOOK_EVERY_MS);
    }
    // The service answers others, so it is only busy.
    return true;
  }

  /** Gives the list as it is afterwards, or an empty one if the table fails. `others` lacks this Lambda's own place. */
  #change(service: string, change: (others: Wait[], own: Wait) => Wait[]): Promise<Wait[]> {
    const { store, now, log } = this.#host;
    const lambda = this.#lambda;
    const write = async (item: Item<Wait[]>): Promise<Wait[]> => {
      await item.change((stored) => {
        // A Lambda that died never took itself off.
        const others = stored.filter(
          (wait) => now() - wait.since < SEND_TIMEOUT_MS && (wait.lambda !== lambda || wait.service !== service),
        );
        const value = change(others, { lambda, service, since: now() });
        return isDeepStrictEqual(value, stored) ? undefined : { value };
      });
      return item.value;
    };
    const written = store.waits.inTurn(ONLY, write).catch((error) => {
      log({ event: 'failure', what: 'listing the sends under way', error: messageOf(error) });
      return [];
    });
    this.#lastWrite = written;
    return written;
  }
}
