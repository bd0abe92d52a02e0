import type { Period } from '../common/time.ts';
import { familyOf } from '../detection/causes.ts';
import type { Failure } from '../detection/observation.ts';
import { lastSpan, MOST_TRAILS } from './incident.ts';
import type { Incident, Span, Watch } from './model.ts';

// Which targets are part of an incident, and from when to when.

function notePart(span: Span, targetId: string, part: Partial<Period>): void {
  span.partly ??= {};
  span.partly[targetId] = { ...span.partly[targetId], ...part };
}

/** A target that has kept passing while others fail is not part of their incident any more. */
export function releaseHealthy(watch: Watch, incident: Incident): void {
  const span = lastSpan(incident);
  const isBurst = familyOf(incident.cause) === 'burst';
  for (const [id, trail] of Object.entries(watch.trails)) {
    if (trail.passes < (isBurst ? 3 : 1)) continue;
    notePart(span, id, { until: trail.clearAt });
    if (!isBurst) continue;
    delete watch.trails[id];
    if (trail.failures === 1 && !trail.asked) span.targets = span.targets.filter((member) => member !== id);
  }
}

export function join(span: Span, { target, passedAt = 0 }: Failure): void {
  if (span.partly?.[target]) notePart(span, target, { until: undefined });
  if (span.targets.includes(target) || span.targets.length >= MOST_TRAILS) return;
  span.targets.push(target);
  if (passedAt > span.from) notePart(span, target, { from: passedAt });
}
