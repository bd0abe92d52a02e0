import { tick } from '../jobs/tick.ts';
import { fleet, log, now, queue } from './services.ts';
import { store } from './table.ts';

/** A late or repeated event needs no care: a tick works from the clock, not from the event. */
export function handler(): Promise<void> {
  return tick({ fleet: fleet(), store, queue, fetch, now, log });
}
