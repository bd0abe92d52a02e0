import { setImmediate as settle } from 'node:timers/promises';
import { createCanaryFetch } from '../../functions/client/index.ts';
import { seededRandom } from '../../infra/sandbox/random.ts';
import { sandboxToken } from '../../infra/sandbox/world.ts';
import { FLASH } from './story.ts';

export const MONITOR_URL = 'https://monitor.example';
export const GENERATE = `https://generativelanguage.googleapis.com/v1/models/${FLASH}:generateContent`;

/** The client's clock, on a story's virtual time. What a timer wakes runs on before time moves. */
export function clockOf(story, seed = 1) {
  const timer = (delayMs, callback) => {
    let cancelled = false;
    story.clock.at(story.clock.now() + Math.ceil(delayMs), () => (cancelled ? undefined : settle(callback())));
    return () => {
      cancelled = true;
    };
  };
  return {
    now: story.clock.now,
    timer,
    random: seededRandom(seed),
    sleep: (ms) => new Promise((wake) => timer(ms, wake)),
  };
}

/** A client whose monitor is the story's, and whose Gemini is `gemini`. */
export function clientOf(story, gemini, options = {}) {
  const toMonitor = options.monitor ?? ((url, init) => story.app.request(url, init));
  const fetch = async (url, init) => (String(url).startsWith(MONITOR_URL) ? toMonitor(url, init) : gemini(url, init));
  return createCanaryFetch({
    url: MONITOR_URL,
    project: 'shop',
    token: sandboxToken('shop'),
    fetch,
    clock: clockOf(story),
    ...options,
  });
}
