import { DAY } from '../../common/time.ts';
import { counted, duration, number, pace, percent, sentences } from '../../common/words.ts';
import { type Ramp, STEP_MS, STEP_SHARES } from '../../incidents/ramp.ts';

const LAST_STEP = STEP_SHARES.length - 1;

/** "200 → 400 → 600 → 800 requests a minute", with the step under way marked. */
export function stepsOf({ rates, shares }: Ramp, current?: number): string {
  const steps = rates?.map(number) ?? shares.map((share) => percent(share));
  const marked = steps.map((step, index) => (index === current ? `*[${step}]*` : step));
  return `${marked.join(' → ')} ${rates ? 'requests a minute' : 'of normal traffic'}`;
}

export function stepRate({ rates, shares, isFlat }: Ramp, step = LAST_STEP): string {
  const rate = rates?.[step];
  if (rate === undefined) return `${percent(shares[step] ?? 0)} of normal traffic`;
  return isFlat ? `one request every ${duration(60_000 / rate)}` : `${counted(rate, 'request')} a minute`;
}

export function dailyNote({ quotaLastsMs, dayPace, bound, isUnlimited }: Ramp): string {
  if (isUnlimited) return '';
  if (bound?.by === 'day') return 'At that pace the daily quota lasts all day.';
  if (bound?.by === 'usual')
    return 'These rates come from the usual traffic for that hour, which the daily quota can bear.';
  if (dayPace === null) return 'It is not known how long the day’s quota lasts at that pace.';
  if (quotaLastsMs === null) return `The daily quota lasts all day at ${pace(dayPace)}.`;
  if (quotaLastsMs >= DAY) return 'At the last step the daily quota lasts all day.';
  return `Those rates are for bursts: at the last step a whole day’s quota is gone in ${duration(quotaLastsMs)}. Over the day, average under ${pace(dayPace)}.`;
}

export function boundNote({ bound }: Ramp): string {
  if (!bound) return 'For rates, give the model’s rpm, or its tpm and inputTokens, in the config.';
  if (bound.by === 'usual') return `The usual traffic for this hour is ${pace(bound.allows)}.`;
  const limit = { rpm: 'request', tpm: 'token', day: 'daily' }[bound.by];
  return `The ${limit} limit allows ${pace(bound.allows)}.`;
}

/** The ramp before it has begun, led by the one number to act on. */
export function rampPlan(ramp: Ramp): string {
  if (ramp.isFlat)
    return `*Send at most ${stepRate(ramp)}* once requests pass. The daily quota sustains less than one a minute, so there are no steps.`;
  return sentences(
    `*Start at ${stepRate(ramp, 0)}* once requests pass.`,
    `Step up every ${duration(STEP_MS)}: ${stepsOf(ramp)}.`,
    'If refusals return, pause, and stop at a lower step next time.',
  );
}

/** `clients` is how many processes have lately asked the monitor's gate how fast to send. */
export function pacingNote(clients: number): string {
  return clients > 0
    ? 'The gate paces the applications that ask it. Set this rate yourself for any other traffic.'
    : 'No application is known to follow the gate, which would pace it. Set this rate yourself.';
}
