import { DynamoTable, dynamoClient } from '../../functions/store/dynamo.ts';
import { openStore, type Store } from '../../functions/store/store.ts';
import { openDataFolder } from '../local/data-folder.ts';
import { onAws, readDeployment } from './account.ts';
import { network, type Options } from './setup.ts';

export interface SourceOptions extends Options {
  data: string;
  deployed?: boolean;
  table?: string;
}

export function awsStore(table: string): Store {
  return openStore(new DynamoTable(dynamoClient(), table), network.now);
}

/** Reads the local data folder, or a table in AWS. */
export async function reading<T>(
  options: SourceOptions,
  stackName: () => string,
  read: (store: Store) => Promise<T>,
): Promise<T> {
  if (options.deployed || options.table)
    return onAws(async () => read(awsStore(options.table ?? (await readDeployment(stackName())).table)));
  const database = await openDataFolder(options.data, 'read');
  try {
    return await read(openStore(database.table, network.now));
  } finally {
    await database.close();
  }
}
