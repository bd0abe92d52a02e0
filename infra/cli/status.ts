import { statusMessage } from '../../functions/commands/messages/status.ts';
import { readOverview } from '../../functions/targets/status.io.ts';
import { statusJson } from '../../functions/targets/status-json.ts';
import { localZone, print, printJson, render } from '../local/terminal.ts';
import { named } from './names.ts';
import { loadFleet } from './setup.ts';
import { reading, type SourceOptions } from './source.ts';

export async function status(name: string, options: SourceOptions): Promise<void> {
  const fleet = loadFleet(options);
  const targets = named(fleet.targets, name);
  const overview = await reading(fleet, options, (reader) => readOverview(reader, targets));
  if (options.json) printJson(statusJson(overview));
  else print(render(statusMessage(overview, targets.length), localZone()));
}
