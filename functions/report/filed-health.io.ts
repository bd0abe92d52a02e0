import pLimit from 'p-limit';
import { DAY, iso, type Period, WEEK } from '../common/time.ts';
import type { Reader } from '../jobs/runtime.ts';
import type { TargetHistory } from './figures.ts';
import { type QuotaHealth, quotaHealthOf } from './quota-health.ts';

// The counts of single days are kept for a few weeks only, so each week's summary of them is kept apart.

const PARALLEL_WRITES = 20;

export async function fileQuotaHealth({ store }: Reader, histories: TargetHistory[], week: Period): Promise<void> {
  await pLimit(PARALLEL_WRITES).map(histories, async ({ target, usage, keyUse }) => {
    const health = quotaHealthOf(target, usage, keyUse, week, week);
    if (health)
      await store.quotaHealth.create(`${iso(week.from)} ${target.id}`, { value: { target: target.id, health } });
  });
}

/** By target. It is empty for this week and the last, whose days are all still kept. */
export async function readFiledHealth({ store, now }: Reader, week: Period): Promise<Map<string, QuotaHealth>> {
  if (now() - week.until < WEEK) return new Map();
  // A change of time zone moves a week's start by hours.
  const rows = await store.quotaHealth.all({ from: iso(week.from - DAY), until: iso(week.from + DAY) });
  return new Map([...rows.values()].flatMap((row) => (row ? [[row.target, row.health]] : [])));
}
