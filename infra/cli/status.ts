import { byUrgency, type StatusView, statusMessage } from '../../functions/commands/messages/status.ts';
import { iso } from '../../functions/common/time.ts';
import { readStatusView } from '../../functions/targets/status.io.ts';
import { localZone, print, printJson, render } from '../local/terminal.ts';
import { named } from './names.ts';
import { loadFleet } from './setup.ts';
import { reading, type SourceOptions } from './source.ts';
import { usageJson } from './usage-json.ts';

function toJson({ statuses }: StatusView): object[] {
  return statuses
    .toSorted(byUrgency)
    .map(({ target, condition, cause, since, knownAt, recoveryAt, mute, probesLeft, budget, usage }) => ({
      project: target.project,
      model: target.model,
      location: target.location,
      state: condition,
      cause,
      since: iso(since),
      knownAt: iso(knownAt),
      recoveryAt: iso(recoveryAt),
      probesLeft,
      budget,
      mutedUntil: iso(mute?.until ?? null),
      ...usageJson(target, usage),
    }));
}

export async function status(name: string, options: SourceOptions): Promise<void> {
  const fleet = loadFleet(options);
  const targets = named(fleet.targets, name);
  const view = await reading(fleet, options, (reader) => readStatusView(reader, targets, targets.length));
  if (options.json) printJson(toJson(view));
  else print(render(statusMessage(view), localZone()));
}
