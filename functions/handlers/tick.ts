import { packsDueAt, repack } from '../aws/repack.ts';
import { messageOf } from '../common/usage-error.ts';
import { tick } from '../jobs/tick.ts';
import { fleet, log, now, queue, secrets, ssm } from './services.ts';
import { store } from './table.ts';

/** A late or repeated event needs no care: a tick works from the clock, not from the event. */
export async function handler(): Promise<void> {
  const due = packsDueAt(now());
  await tick({ fleet: fleet(), store, queue, fetch, secret: (name) => secrets.get(name), now, log });
  await repack(ssm, fleet().config, due).catch((error) =>
    log({ event: 'failure', what: 'checking the packs of secrets', error: messageOf(error) }),
  );
}
