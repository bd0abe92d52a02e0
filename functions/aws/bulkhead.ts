import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../common/time.ts';
import { SEND_TIMEOUT_MS } from '../slack/chat.ts';
import type { Wait } from '../store/records.ts';
import { ONLY, type Store } from '../store/store.ts';
import type { Config } from '../targets/fleet.ts';

// A Lambda that waits for a reply takes no other job. Unless something limits them, the sends to one service that
// hangs take up every work Lambda. A queue for each service would do that too, but is paid for even when idle.

const TARGETS_FOR_EACH_LAMBDA = 250;
/** Of Slack, PagerDuty and the webhook, there are two besides the one that asks. */
const OTHER_SERVICES = 2;
/** A service that is well has answered by then. */
const USUAL_REPLY_MS = 2 * SECOND;
const LOOK_EVERY_MS = 50;

export function workLambdasFor({ targets }: Pick<Config, 'targets'>): number {
  return Math.max(OTHER_SERVICES + 2, Math.ceil(targets.length / TARGETS_FOR_EACH_LAMBDA));
}

/** Each service may keep one Lambda waiting, and more only while that leaves one for each of the others. */
function hasRoom(waits: Wait[], service: string, lambdas: number): boolean {
  return waits.length < lambdas - OTHER_SERVICES || waits.every((wait) => wait.service !== service);
}

class EarlierSendsHang extends Error {
  override name = 'EarlierSendsHang';
  override message = 'not sent yet, since earlier sends have had no reply';
}

/** Keeps a list in the table of the Lambdas that are waiting for a reply. */
export class Bulkhead {
  readonly #store: Store;
  readonly #lambdas: number;
  readonly #now: () => number;
  /** The sends of this Lambda to one service share a place in the list. */
  readonly #places = new Map<string, { id: string; sends: number; isGiven: Promise<boolean> }>();

  constructor(store: Store, lambdas: number, now: () => number) {
    this.#store = store;
    this.#lambdas = lambdas;
    this.#now = now;
  }

  /** It fails without sending while the service has no room, and the send is then retried like any that failed. */
  around(service: string, send: typeof fetch): typeof fetch {
    return async (...request) => {
      const id = randomUUID();
      // A table that fails must not stop an alert.
      const place = this.#places.get(service) ?? { id, sends: 0, isGiven: this.#enter(id, service).catch(() => true) };
      this.#places.set(service, place);
      place.sends++;
      try {
        if (!(await place.isGiven)) throw new EarlierSendsHang();
        return await send(...request);
      } finally {
        if (--place.sends === 0) {
          this.#places.delete(service);
          if (await place.isGiven) await this.#leave(place.id).catch(() => undefined);
        }
      }
    };
  }

  async #enter(id: string, service: string): Promise<boolean> {
    const item = await this.#store.waits.open(ONLY);
    const take = (stored: Wait[]): { value: Wait[] } | undefined => {
      // A Lambda that died never took itself off.
      const waits = stored.filter(({ since }) => this.#now() - since < SEND_TIMEOUT_MS);
      return hasRoom(waits, service, this.#lambdas)
        ? { value: [...waits, { id, service, since: this.#now() }] }
        : undefined;
    };
    let giveUpAt: number | undefined;
    while (!(await item.change(take))) {
      const starts = item.value.filter((wait) => wait.service === service).map(({ since }) => since);
      giveUpAt ??= Math.max(...starts) + USUAL_REPLY_MS;
      if (this.#now() >= giveUpAt) return false;
      await sleep(LOOK_EVERY_MS);
      await item.reload();
    }
    return true;
  }

  async #leave(id: string): Promise<void> {
    const item = await this.#store.waits.open(ONLY);
    await item.change((waits) => ({ value: waits.filter((wait) => wait.id !== id) }));
  }
}
