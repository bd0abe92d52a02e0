import { afterEach, expect, it, vi } from 'vitest';
import { send } from '../../functions/probing/send.io.ts';
import { probeRequest } from '../../functions/providers/developer-api/requests.ts';
import { GOOGLE_URL } from '../../functions/targets/fleet.ts';

afterEach(() => vi.useRealTimers());

it('a probe gives up on a Gemini that hangs, after 20 s', async () => {
  vi.useFakeTimers();
  const hanging = (_, { signal }) =>
    new Promise((_resolve, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
  const answer = send(
    { fetch: hanging, now: () => Date.now() },
    { provider: 'developerApi' },
    probeRequest({ baseUrl: GOOGLE_URL, api: 'generate', model: 'any' }),
    'any-key',
  );
  await vi.advanceTimersByTimeAsync(20_000);
  expect(await answer).toMatchObject({
    status: null,
    latencyMs: 20_000,
    verdict: { cause: 'unreachable', message: 'No reply within 20 s.' },
  });
});
