import { type StatusView, statusMessage } from '../../functions/commands/messages/status.ts';
import { iso } from '../../functions/common/time.ts';
import { muteOf } from '../../functions/notifications/audience.ts';
import { readStatus } from '../../functions/targets/read.io.ts';
import { byCondition } from '../../functions/targets/status.ts';
import { localZone, print, printJson, render } from '../local/terminal.ts';
import { named } from './names.ts';
import { loadFleet } from './setup.ts';
import { reading, type SourceOptions } from './source.ts';

function toJson({ statuses, mutes, now }: StatusView): object[] {
  return statuses
    .toSorted(byCondition)
    .map(({ target, condition, cause, since, knownAt, recoveryAt, incident, probesLeft, budget }) => ({
      project: target.project,
      model: target.model,
      state: condition,
      cause,
      since: iso(since),
      knownAt: iso(knownAt),
      recoveryAt: iso(recoveryAt),
      probesLeft,
      budget,
      mutedUntil: iso(muteOf(mutes, target, incident, now)?.until ?? null),
    }));
}

export async function status(name: string, options: SourceOptions): Promise<void> {
  const fleet = loadFleet(options);
  const targets = named(fleet.targets, name);
  const view = await reading(fleet, options, (reader) => readStatus(reader, targets, targets.length));
  if (options.json) printJson(toJson(view));
  else print(render(statusMessage(view), localZone()));
}
