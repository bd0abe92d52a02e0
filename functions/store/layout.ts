// The table's shape, which the stack and the embedded database both build from.

export const DUE_INDEX = {
  name: 'due',
  partitionKey: 'dueIn',
  sortKey: 'dueAt',
  projected: ['dueSetAt', 'stuckSince'],
};
export const TTL_ATTRIBUTE = 'expiresAt';
/** Raise it, with a migration, when stored data changes in a way that older items do not fit. */
export const FORMAT = 1;
