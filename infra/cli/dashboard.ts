import { pathFor } from '../../functions/common/paths.ts';
import { UsageError } from '../../functions/common/usage-error.ts';
import { duration } from '../../functions/common/words.ts';
import { rotateSecret, signedLink } from '../../functions/dashboard/access.io.ts';
import { KEY_LASTS_MS } from '../../functions/dashboard/access.ts';
import { urlOfRun } from '../local/data-folder.ts';
import { print, remark } from '../local/terminal.ts';
import { readDeployment } from './account.ts';
import { named } from './names.ts';
import { loadFleet } from './setup.ts';
import { reading, type SourceOptions } from './source.ts';

/** Prints the link alone on standard output, so that it can be handed to a browser. */
export async function dashboard(name: string, options: SourceOptions & { rotate?: boolean }): Promise<void> {
  const fleet = loadFleet(options);
  const path = pathFor(name ? named(fleet.targets, name).map(({ id }) => id) : [], name);
  await reading(fleet, options, async (reader) => {
    const { store } = reader;
    if (options.rotate) {
      await rotateSecret(store);
      remark('Every earlier link has stopped working, and every browser is signed out.');
    }
    const own = options.deployed ? (await readDeployment(fleet.config.stackName)).url : urlOfRun(options.data);
    if (!own && options.rotate) return;
    if (!own)
      throw new UsageError(
        `No monitor is running on ${options.data}. Start it with "quota-canary run", or add --deployed.`,
      );
    print(await signedLink(reader, (fleet.config.publicUrl ?? own) + path));
    remark(`This link works for ${duration(KEY_LASTS_MS.link)}. Anyone who has it can read the dashboard.`);
  });
}
