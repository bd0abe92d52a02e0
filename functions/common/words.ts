import { DAY, HOUR, MINUTE, SECOND } from './time.ts';

export type Part = string | false | null | undefined;

export function sentences(...parts: Part[]): string {
  return parts.filter(Boolean).join(' ');
}

export function number(value: number): string {
  const rounded = value >= 10 ? Math.floor(value + 1e-9) : Number(value.toPrecision(2));
  return String(rounded).replace(/\B(?=(\d{3})+$)/g, (at) => (rounded >= 1000 ? ',' : at));
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

/** Never rounds up to 100%, which would hide an outage. */
export function percent(share: number, digits = 0): string {
  const rounded = Number((100 * share).toFixed(digits));
  return `${share < 1 && rounded === 100 ? 100 - 10 ** -digits : rounded}%`;
}

/** To the nearest tenth, for a share that a few probes have measured. */
export function roughShare(share: number): string {
  return percent(Math.max(1, Math.round(10 * share)) / 10);
}

export function duration(ms: number): string {
  if (ms < 59.5 * SECOND) return `${Math.round(ms / SECOND)} s`;
  const minutes = Math.round(ms / MINUTE);
  if (minutes < 60) return `${minutes} min`;
  if (ms >= 3 * DAY) return `${number(ms / DAY)} days`;
  const hours = Math.floor((minutes * MINUTE) / HOUR);
  return minutes % 60 === 0 ? `${hours} h` : `${hours} h ${minutes % 60} min`;
}

export function pace(perMinute: number): string {
  if (perMinute >= 1) return `${number(perMinute)} a minute`;
  return perMinute * 60 >= 1 ? `${number(perMinute * 60)} an hour` : `one every ${duration(MINUTE / perMinute)}`;
}

/** "a, b and c", or "a, b, c and 4 more". */
export function listed(items: string[], most = 5): string {
  const shown = items.length > most ? [...items.slice(0, most), `${number(items.length - most)} more`] : items;
  return shown.length <= 1 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Never rounds down to 0%, which would say that nothing is used. */
export function usedShare(share: number): string {
  return share > 0 && share < 0.005 ? 'under 1%' : percent(share);
}
