import { inZone } from '../../common/calendar.ts';
import { HOUR, MINUTE, overlapMs, type Period } from '../../common/time.ts';
import type { Cause } from '../../detection/causes.ts';
import { isDown, type Stretch } from '../timeline.ts';

export interface Cell {
  watchedMinutes: number;
  lostMinutes: number;
  unknownMinutes: number;
  causes: Set<Cause>;
}

/** For each hour of the week, its place in a grid of 7 days by 24. A clock change skips a place, or fills one twice. */
export function placesOf(week: Period, zone: string): number[] {
  return Array.from({ length: Math.ceil((week.until - week.from) / HOUR) }, (_, index) => {
    const { weekday, hour } = inZone(week.from + index * HOUR, zone);
    return (weekday - 1) * 24 + hour;
  });
}

export function heatOf(timeline: Stretch[], week: Period, places: number[]): Cell[] {
  const cells = Array.from(
    { length: 7 * 24 },
    (): Cell => ({ watchedMinutes: 0, lostMinutes: 0, unknownMinutes: 0, causes: new Set() }),
  );
  for (const stretch of timeline) {
    for (let index = Math.floor((stretch.from - week.from) / HOUR); week.from + index * HOUR < stretch.until; index++) {
      const cell = cells[places[index] ?? 0] as Cell;
      const from = week.from + index * HOUR;
      const minutes = overlapMs(stretch, { from, until: from + HOUR }) / MINUTE;
      if (isDown(stretch)) {
        cell.lostMinutes += minutes * stretch.share;
        cell.watchedMinutes += minutes * (1 - stretch.share);
        cell.causes.add(stretch.state);
      } else cell[stretch.state === 'up' ? 'watchedMinutes' : 'unknownMinutes'] += minutes;
    }
  }
  return cells;
}
