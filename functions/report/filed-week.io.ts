import pLimit from 'p-limit';
import { DAY, iso, type Period, WEEK } from '../common/time.ts';
import type { Reader } from '../jobs/runtime.ts';
import type { FiledTarget, TargetHistory } from './figures.ts';
import { quotaHealthOf } from './quota-health.ts';

// The config changes, and the counts of single days are kept for a few weeks only. A past report needs both as they were.

const PARALLEL_WRITES = 20;

export async function fileWeek({ store }: Reader, histories: TargetHistory[], week: Period): Promise<void> {
  await pLimit(PARALLEL_WRITES).map(histories, ({ target, usage, keyUse }) => {
    const { id, rpd, rpm, tpm } = target;
    const value = { id, limits: { rpd, rpm, tpm }, quota: quotaHealthOf(target, usage, keyUse, week, week) };
    return store.filedWeeks.create(`${iso(week.from)} ${id}`, { value });
  });
}

/** By target. It is empty for this week and the last, whose days are all still kept. */
export async function readFiledWeek({ store, now }: Reader, week: Period): Promise<Map<string, FiledTarget>> {
  if (now() - week.until < WEEK) return new Map();
  // A change of time zone moves a week's start by hours.
  const rows = await store.filedWeeks.all({ from: iso(week.from - DAY), until: iso(week.from + DAY) });
  return new Map([...rows.values()].flatMap((row) => (row ? [[row.id, row]] : [])));
}
