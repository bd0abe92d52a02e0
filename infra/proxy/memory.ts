import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

// Every piece of a body is a new buffer outside V8's heap, where V8 lets some 64 MB of dead ones pile up.

const MB = 1024 * 1024;
const MINOR_EVERY_BYTES = MB;
const MOST_GROWTH_BYTES = 4 * MB;

/** Keeps the young heap at its first size, and gives a listener that collects garbage as bytes pass through. */
export function keepMemoryLow(): (chunk: Buffer) => void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--expose-gc');
  const collect: (options?: { type: 'minor' }) => void = runInNewContext('gc');
  let [passed, live] = [0, 0];
  return ({ length }) => {
    passed += length;
    if (passed < MINOR_EVERY_BYTES) return;
    passed = 0;
    collect({ type: 'minor' });
    const held = getHeapStatistics().external_memory;
    if (held > live + MOST_GROWTH_BYTES) {
      collect();
      live = getHeapStatistics().external_memory;
    }
    live = Math.min(live, held);
  };
}
