import { listed } from '../../../functions/common/words.ts';
import { type Fleet, fallbackIdOf, scopeOf, type Target } from '../../../functions/targets/fleet.ts';
import { type Checkup, failed } from './checkup.ts';

function examineFallback(fleet: Fleet, target: Target): Checkup[] {
  const { id, project, fallback } = target;
  if (fallback === null || fleet.target(fallbackIdOf(target) ?? '')) return [];
  const others = fleet.within(scopeOf(target, 'project')).filter((other) => other !== target);
  const otherwise =
    others.length > 0 ? `change fallback to one of: ${listed(others.map(({ model }) => model))}` : 'remove fallback';
  return [
    failed(
      `Fallback of ${id}`,
      `${fallback} is not one of the project’s models, so it is never probed and no alert can recommend it.`,
      `Add ${fallback} under projects.${project}.models, or ${otherwise}.`,
    ),
  ];
}

/** Such a config still loads, since the monitor does all else with it. */
export function examineFallbacks(fleet: Fleet): Checkup[] {
  return fleet.targets.flatMap((target) => examineFallback(fleet, target));
}
