import { inZone } from './calendar.ts';
import type { Period } from './time.ts';

// The addresses of the dashboard's pages, which messages link to.

export function targetPath(id: string): string {
  const project = id.slice(0, id.indexOf('/'));
  return `/targets/${encodeURIComponent(project)}/${encodeURIComponent(id.slice(project.length + 1))}`;
}

/** A report is named for its Monday. */
export function reportPath({ from }: Period, zone: string): string {
  return `/reports/${inZone(from, zone).toISODate()}`;
}

/** The page of one target, or else the overview, narrowed to `name`. */
export function pathFor(ids: string[], name = ''): string {
  if (ids.length === 1) return targetPath(ids[0] ?? '');
  return name ? `/?q=${encodeURIComponent(name)}` : '/';
}
