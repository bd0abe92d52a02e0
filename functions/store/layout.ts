// The table's shape, which the stack and the embedded database both build from.

export const DUE_INDEX = {
  name: 'due',
  partitionKey: 'dueIn',
  sortKey: 'dueAt',
  projected: ['dueSetAt', 'stuckSince'],
};
export const TTL_ATTRIBUTE = 'expiresAt';
/** Raise it, with a migration, when stored data changes in a way that older items do not fit. */
export const FORMAT = 2;

/** The partition of each kind of row. A scope's keeps the key that it had in format 1, so that each scope has one row. */
export const PARTITIONS = {
  target: 'target',
  scope: 'watch',
  review: 'review',
  outbox: 'outbox',
  feed: 'feed',
  channel: 'channel',
  post: 'post',
  report: 'report',
  tick: 'tick',
  mute: 'mute',
  incident: 'incident',
  tally: 'tally',
  filedWeek: 'week',
  traffic: 'traffic',
  googleCounts: 'usage',
  pastDays: 'days',
  warning: 'warning',
  cloudProject: 'cloud',
  keyUse: 'keys',
  dashboard: 'dashboard',
  claim: 'claim',
  wait: 'wait',
  probe: 'probe',
  client: 'client',
} as const;
