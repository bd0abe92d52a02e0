import type { Reader } from '../../functions/jobs/runtime.ts';
import { DynamoTable, dynamoClient } from '../../functions/store/dynamo.ts';
import { openStore, type Store } from '../../functions/store/store.ts';
import type { Fleet } from '../../functions/targets/fleet.ts';
import { withDataFolder } from '../local/data-folder.ts';
import { remark } from '../local/terminal.ts';
import { onAws, readDeployment } from './account.ts';
import { network, type Options } from './setup.ts';

export interface SourceOptions extends Options {
  data: string;
  deployed?: boolean;
  table?: string;
}

function warn({ message }: Error): void {
  remark(message);
}

export function awsStore(table: string): Store {
  return openStore(new DynamoTable(dynamoClient(), table), network.now, warn);
}

/** Reads the local data folder, or a table in AWS. */
export async function reading<T>(
  fleet: Fleet,
  options: SourceOptions,
  read: (reader: Reader) => Promise<T>,
): Promise<T> {
  const from = (store: Store): Promise<T> => read({ fleet, store, now: network.now });
  if (options.deployed || options.table) {
    return onAws(async () => from(awsStore(options.table ?? (await readDeployment(fleet.config.stackName)).table)));
  }
  return withDataFolder(options.data, 'read', (database, loss) => {
    if (loss) remark(loss.message);
    return from(openStore(database.table, network.now, warn));
  });
}
