import { DateTime } from 'luxon';
import { DAY, type Period } from './time.ts';

export function inZone(at: number, zone: string): DateTime {
  // Naming the locale spares a slow look-up of the system's, and keeps weeks starting on Monday.
  return DateTime.fromMillis(at, { zone, locale: 'en-US' });
}

// Zone arithmetic is slow, and nearly every call asks about yesterday, today or tomorrow.
const recentPeriods = {
  day: new Map<string, Period[]>(),
  week: new Map<string, Period[]>(),
  month: new Map<string, Period[]>(),
};

export function periodAround(at: number, zone: string, unit: keyof typeof recentPeriods): Period {
  const recent = recentPeriods[unit].get(zone) ?? [];
  const known = recent.find(({ from, until }) => from <= at && at < until);
  if (known) return known;
  const local = inZone(at, zone);
  const period = { from: local.startOf(unit).toMillis(), until: local.endOf(unit).toMillis() + 1 };
  recentPeriods[unit].set(zone, [period, ...recent.slice(0, 7)]);
  return period;
}

/** Monday to Sunday. */
export function weekOf(at: number, zone: string): Period {
  return periodAround(at, zone, 'week');
}

export function nextUtcMidnight(at: number): number {
  return at - (at % DAY) + DAY;
}

export function localTime(at: number, zone: string): string {
  return inZone(at, zone).toFormat('ccc d LLL, HH:mm ZZZZ');
}
