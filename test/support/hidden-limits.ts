import { at, FLASH, Story } from './story.ts';

const LARGE = { rpd: 1_000_000, rpm: 1000, tpm: 2_000_000 };

/** What is not known of Google's metrics, in every combination. */
export const QUIRKS = [true, false].flatMap((countsRefusals) =>
  [true, false].map((writesExceeded) => ({ countsRefusals, writesExceeded })),
);

export const HIDDEN_LIMITS = {
  'A free project’s spent day': { cause: 'rpd', limits: { rpd: 20, rpm: 5, tpm: 250_000 }, flow: { perMinute: 2 } },
  'A token limit that only large requests hit': {
    cause: 'tpm',
    limits: { ...LARGE, tpm: 250_000 },
    flow: { perMinute: 4, inputTokens: 100_000 },
  },
  'One full minute in ten, from cron': {
    cause: 'rpm',
    limits: LARGE,
    flow: { perMinute: [1500, ...Array(9).fill(0)] },
  },
};

/** A story in which only Google's figures can show the limit, since the target is not probed. */
export function hiddenLimit(name, quirks, from) {
  const { limits, flow } = HIDDEN_LIMITS[name];
  const projects = { shop: { cloudProject: 'shop-123456', models: { [FLASH]: { probe: false } } } };
  return new Story({
    projects,
    quirks,
    limits: { [`shop/${FLASH}`]: limits },
    traffic: [{ ...flow, from, until: '12:00' }],
  });
}

/** From the first refusal, or the start of its minute, to the alert with the right cause. */
export async function secondsToAlert(name, quirks, offsetSeconds) {
  const { cause } = HIDDEN_LIMITS[name];
  // Cron starts its jobs on the minute.
  const from = at('10:30') + 1000 * (cause === 'rpm' ? offsetSeconds - (offsetSeconds % 60) : offsetSeconds);
  const story = await hiddenLimit(name, quirks, from).until('11:10');
  const [spell] = story.traffic.spells(0, story.clock.now());
  const [alert] = story.all('alert');
  return alert?.cause === cause ? (alert.at - spell.from) / 1000 : Number.POSITIVE_INFINITY;
}
