import { inZone } from '../common/calendar.ts';
import type { Period } from '../common/time.ts';
import { projectOf } from '../targets/fleet.ts';

export function targetPath(id: string): string {
  const project = projectOf(id);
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
