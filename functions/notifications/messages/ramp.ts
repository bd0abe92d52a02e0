import { DAY } from '../../common/time.ts';
import { type Ramp, STEP_MS } from '../../incidents/ramp.ts';
import { sentences } from '../../slack/blocks.ts';
import { counted, duration, number, pace, percent } from '../../slack/text.ts';

/** "200 → 400 → 600 → 800 requests a minute", with the step under way marked. */
export function stepsOf({ rates, shares }: Ramp, current?: number): string {
  const steps = rates?.map(number) ?? shares.map((share) => percent(share));
  const marked = steps.map((step, index) => (index === current ? `*[${step}]*` : step));
  return `${marked.join(' → ')} ${rates ? 'requests a minute' : 'of normal traffic'}`;
}

export function stepRate({ rates, shares }: Ramp, step: number): string {
  return rates ? `${counted(rates[step] ?? 0, 'request')} a minute` : `${percent(shares[step] ?? 0)} of normal traffic`;
}

export function dailyNote({ quotaLastsMs, dayPace }: Ramp): string {
  if (dayPace === null) return 'No daily limit is set in the config, so how long it lasts is not known.';
  if (quotaLastsMs === null) return `The daily quota lasts all day at ${pace(dayPace)}.`;
  if (quotaLastsMs >= DAY) return `At the ceiling the daily quota lasts all day, as it does up to ${pace(dayPace)}.`;
  return `At the ceiling a day’s quota lasts ${duration(quotaLastsMs)}; ${pace(dayPace)} lasts the day.`;
}

export function boundNote({ bound }: Ramp): string {
  if (!bound) return 'For rates, give rpm, tpm and inputTokens in the config.';
  return `The ${bound.by === 'tpm' ? 'token' : 'request'} limit allows ${number(bound.allows)} a minute.`;
}

/** The ramp as a plan, before it has begun. */
export function rampPlan(ramp: Ramp): string {
  return sentences(
    `Pause, and when one request passes go ${stepsOf(ramp)}, ${duration(STEP_MS)} a step.`,
    'If refusals return, pause again and come back to a lower ceiling.',
  );
}
