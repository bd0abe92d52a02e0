import { SECOND } from '../common/time.ts';
import { type Context, followUp } from '../jobs/runtime.ts';
import type { Scope } from '../targets/fleet.ts';

/** A review reads all its scope's targets and rewrites one row that lists them, so a large scope's are spaced out. */
const TARGETS_FOR_EACH_SECOND = 50;
const LONGEST_GAP_MS = 20 * SECOND;

/** Has a scope reviewed soon. However many targets ask, one small row is written once. */
export async function requestReview(context: Context, scope: Scope): Promise<void> {
  const gapMs = Math.min(
    LONGEST_GAP_MS,
    Math.floor(context.fleet.within(scope).length / TARGETS_FOR_EACH_SECOND) * SECOND,
  );
  const dueAt = await context.store.reviews.inTurn(scope, async (item) => {
    const isFirst = await item.change((value) =>
      value.requested
        ? undefined
        : { value: { ...value, requested: true }, dueAt: Math.max(context.now(), value.startedAt + gapMs) },
    );
    return isFirst ? item.due?.at : null;
  });
  await followUp(context, { kind: 'review', scope }, dueAt);
}
