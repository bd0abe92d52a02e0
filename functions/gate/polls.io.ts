import { SECOND } from '../common/time.ts';
import type { Reader } from '../jobs/runtime.ts';
import { ONLY } from '../store/store.ts';
import type { Target } from '../targets/fleet.ts';
import { countClients, hashOf, withClients } from './clients.ts';
import { readGate } from './gate.io.ts';
import type { Gate } from './gate.ts';

export type SharedGate = Gate & { clientRpm: number | null };

/** Past this many polls of one gate in a second, the rest share the latest answer. */
const FRESH_ANSWERS_A_SECOND = 5;

interface Polls {
  second: number;
  count: number;
  /** Clients that have been answered, and are not in the store yet. */
  unrecorded: number[];
  latest?: Promise<SharedGate>;
}

async function answer(reader: Reader, target: Target, hashes: number[]): Promise<SharedGate> {
  const gate = await readGate(reader, target);
  if (gate.state === 'open') return { ...gate, clientRpm: null };
  const item = await reader.store.clients(target.id).open(ONLY);
  const clients = withClients(item.value, hashes, reader.now());
  // A write that loses to another is not repeated, since each client asks again within the minute.
  if (JSON.stringify(clients) !== JSON.stringify(item.value)) await item.tryWrite({ value: clients });
  const count = Math.max(1, countClients(clients, reader.now()));
  return { ...gate, clientRpm: gate.maxRpm === null ? null : Number((gate.maxRpm / count).toPrecision(4)) };
}

export async function readClientCount({ store, now }: Reader, targetId: string): Promise<number> {
  return countClients(await store.clients(targetId).read(ONLY), now());
}

/** Answers the polls that one process gets, at a cost that does not grow with the number of clients. */
export class GatePolls {
  readonly #byTarget = new Map<string, Polls>();

  poll(reader: Reader, target: Target, client: string): Promise<SharedGate> {
    const second = Math.floor(reader.now() / SECOND);
    const polls = this.#byTarget.get(target.id) ?? { second, count: 0, unrecorded: [] };
    this.#byTarget.set(
      target.id,
      Object.assign(polls, { second, count: polls.second === second ? polls.count + 1 : 1 }),
    );
    polls.unrecorded.push(hashOf(client));
    if (!polls.latest || polls.count <= FRESH_ANSWERS_A_SECOND)
      polls.latest = answer(reader, target, polls.unrecorded.splice(0));
    return polls.latest;
  }
}
