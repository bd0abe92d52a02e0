import { createHash } from 'node:crypto';
import { unique } from '../common/lists.ts';
import { MINUTE, startOfMinute } from '../common/time.ts';

/** The clients that asked one gate in a clock minute and in the one before, as the smallest hashes of their names. */
export interface Clients {
  minute: number;
  current: number[];
  previous: number[];
}

/** Up to this many clients are counted exactly. More are estimated, to about 6%, from how close the hashes lie. */
const HASHES_KEPT = 256;
const HASH_BYTES = 3;

export function noClients(): Clients {
  return { minute: 0, current: [], previous: [] };
}

export function hashOf(client: string): number {
  return createHash('sha1').update(client).digest().readUIntBE(0, HASH_BYTES);
}

function smallest(hashes: number[]): number[] {
  return unique(hashes)
    .sort((a, b) => a - b)
    .slice(0, HASHES_KEPT);
}

export function withClients({ minute, current, previous }: Clients, hashes: number[], now: number): Clients {
  const age = (startOfMinute(now) - minute) / MINUTE;
  if (age <= 0) return { minute, current: smallest([...current, ...hashes]), previous };
  return { minute: startOfMinute(now), current: smallest(hashes), previous: age === 1 ? current : [] };
}

export function countClients(clients: Clients, now: number): number {
  const { current, previous } = withClients(clients, [], now);
  const hashes = smallest([...current, ...previous]);
  const largest = hashes[HASHES_KEPT - 1];
  return largest === undefined
    ? hashes.length
    : Math.max(HASHES_KEPT, Math.round(((HASHES_KEPT - 1) * 256 ** HASH_BYTES) / largest));
}
