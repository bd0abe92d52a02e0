import { DAY, MINUTE } from '../../functions/common/time.ts';
import { quotaDay } from '../../functions/providers/developer-api/calendar.ts';
import { readTargets } from '../../functions/targets/row.io.ts';
import { readQuotas } from '../../functions/usage/usage.io.ts';
import { at, FLASH, Story } from './story.ts';

export const ID = `shop/${FLASH}`;
export const TIER_1 = { rpd: 10_000, rpm: 1000, tpm: 2_000_000 };
export const LONG_AGO = at('00:00') - 15 * DAY;

/** One project whose config gives no limits, so that all it knows comes from Google. */
export function cloudStory({ limits = TIER_1, model = {}, project = {}, ...rest } = {}) {
  const projects = { shop: { cloudProject: 'shop-123456', models: { [FLASH]: model }, ...project } };
  return new Story({ projects, limits: { [ID]: limits }, ...rest });
}

export const steady = (perMinute, more) => ({ from: LONG_AGO, until: '999:00', perMinute, ...more });

export async function quotaOf({ runtime }, id = ID) {
  return (await readQuotas(runtime, await readTargets(runtime, runtime.fleet.known([id]))))[0];
}

/** What the stand-in really served between the start of a quota day and `asOf`. */
export function servedBy(traffic, asOf, id = ID, day = quotaDay(asOf - 1)) {
  let served = 0;
  for (let minute = day.from; minute < asOf; minute += MINUTE)
    served += traffic.meters.get(id).minuteAt(minute)?.served.requests ?? 0;
  return served;
}
