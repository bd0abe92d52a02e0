import { describe, expect, it } from 'vitest';
import { packsDueAt, repack } from '../../functions/aws/repack.ts';
import { SsmSecrets } from '../../functions/aws/secrets.ts';
import { MINUTE } from '../../functions/common/time.ts';
import { seededRandom } from '../../infra/sandbox/random.ts';

const keyName = (n) => `GEMINI_API_KEY_P${n}`;
const keyPath = (n) => `/stack/gemini/${keyName(n)}`;
const keyOf = (n) => `key-${n}`.padEnd(53, 'x');

/** A monitor of `size` projects. SSM is in memory, since there are too many calls to send over HTTP. */
async function monitorOf(size) {
  const targets = Array.from({ length: size }, (_, n) => ({ project: `p${n}`, keyNames: [keyName(n)] }));
  const config = { stackName: 'stack', targets };
  const ssm = { calls: 0, parameters: new Map(), isDown: false, now: 1e12 };
  ssm.put = (Name, Value) =>
    ssm.parameters.set(Name, { Name, Value, Version: (ssm.parameters.get(Name)?.Version ?? 0) + 1 });
  const client = {
    async send({ input: { Names, Name, Value } }) {
      ssm.calls++;
      if (ssm.isDown || Names?.length > 10 || Value?.length > 4096) throw new Error('Refused');
      return Names ? { Parameters: Names.flatMap((name) => ssm.parameters.get(name) ?? []) } : ssm.put(Name, Value);
    },
  };
  for (let n = 0; n < size; n++) {
    ssm.put(keyPath(n), keyOf(n));
    ssm.put(`/stack/inbound/QUOTA_CANARY_TOKEN_P${n}`, keyOf(n));
  }
  await repack(client, config);
  return Object.assign(ssm, {
    repack: () => repack(client, config),
    lambda: () =>
      new SsmSecrets(
        client,
        'stack',
        () => ssm.now,
        () => true,
      ),
    async minutes(count) {
      for (let minute = 0; minute < count; minute++) {
        ssm.now += MINUTE;
        await repack(client, config, packsDueAt(ssm.now));
      }
    },
  });
}

describe('packs of secrets', () => {
  it('keep 5,000 projects under 10 calls a second, with every Lambda started cold', { tags: 'slow' }, async () => {
    const MINUTES = 15;
    const ssm = await monitorOf(5000);
    const random = seededRandom(1);
    const pool = (size) => {
      const lambdas = Array.from({ length: size }, ssm.lambda);
      return () => lambdas[Math.floor(random() * size)];
    };
    // The stack's limits for probe and work. Each probe comes alone, to any Lambda.
    const [probe, work, http] = [pool(200), pool(20), pool(20)];
    let wrong = 0;
    ssm.calls = 0;
    for (let minute = 0; minute < MINUTES; minute++) {
      await ssm.minutes(1);
      for (let n = 0; n < 5000; n++) {
        wrong += Number((await probe().get(keyName(n))) !== keyOf(n));
        if (n % 10 > 0) continue;
        wrong += Number((await http().get(`QUOTA_CANARY_TOKEN_P${n + (minute % 10)}`)) !== keyOf(n + (minute % 10)));
        await work().load([keyName(n), 'SLACK_BOT_TOKEN']);
      }
    }
    expect(wrong).toBe(0);
    expect(ssm.calls / (MINUTES * 60)).toBeLessThan(10);
  });

  it('put a rotated key in use within a minute, reading only its pack', async () => {
    const ssm = await monitorOf(1000);
    const lambda = ssm.lambda();
    await lambda.get(keyName(7));
    ssm.put(keyPath(7), 'new');
    await ssm.repack();
    Object.assign(ssm, { now: ssm.now + MINUTE, calls: 0 });
    expect([await lambda.get(keyName(7)), await lambda.get(keyName(999)), ssm.calls]).toEqual(['new', keyOf(999), 2]);
  });

  it('follow what is changed or deleted by hand within 15 ticks, a pack included', async () => {
    const ssm = await monitorOf(1000);
    const lambda = ssm.lambda();
    await lambda.get(keyName(0));
    ssm.put(keyPath(0), 'new');
    ssm.parameters.delete(keyPath(999));
    ssm.parameters.delete('/stack/gemini/packs/3');
    expect(await ssm.lambda().get(keyName(120))).toBe(keyOf(120));
    await ssm.minutes(15);
    expect([await lambda.get(keyName(0)), await lambda.get(keyName(999))]).toEqual(['new', undefined]);
    expect(ssm.parameters.has('/stack/gemini/packs/3')).toBe(true);
  });

  it('leave a secret that does not fit to its own parameter, and outlast an SSM that is down', async () => {
    const ssm = await monitorOf(101);
    ssm.put(keyPath(1), 'x'.repeat(4090));
    await ssm.repack();
    const lambda = ssm.lambda();
    expect(await lambda.get(keyName(1))).toHaveLength(4090);
    Object.assign(ssm, { now: ssm.now + MINUTE, isDown: true, calls: 0 });
    expect([await lambda.get(keyName(2)), await lambda.get(keyName(3)), ssm.calls]).toEqual([keyOf(2), keyOf(3), 1]);
    await expect(ssm.lambda().get(keyName(2))).rejects.toThrow('Refused');
  });
});
