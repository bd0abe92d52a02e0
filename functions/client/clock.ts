/** Time and chance, which tests and simulations replace. */
export interface Clock {
  now(): number;
  /** Calls back once, and gives a way to cancel. A `background` timer does not keep the process alive. */
  timer(delayMs: number, callback: () => void, background: boolean): () => void;
  random(): number;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  timer(delayMs, callback, background): () => void {
    const timer = setTimeout(callback, delayMs);
    if (background) timer.unref?.();
    return () => clearTimeout(timer);
  },
  random: () => Math.random(),
};

export function sleep(clock: Clock, delayMs: number, signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const onAbort = (): void => {
      cancel();
      reject(signal?.reason);
    };
    const wake = (): void => {
      signal?.removeEventListener('abort', onAbort);
      resolve();
    };
    const cancel = clock.timer(Math.ceil(delayMs), wake, false);
    signal?.addEventListener('abort', onAbort, { once: true });
  });
}
