import { logDamage } from '../jobs/runtime.ts';
import { DynamoTable, dynamoClient } from '../store/dynamo.ts';
import { openStore } from '../store/store.ts';
import { environment, log, now } from './services.ts';

export const store = openStore(new DynamoTable(dynamoClient(), environment.TABLE_NAME), now, logDamage(log));
