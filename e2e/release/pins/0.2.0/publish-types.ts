// The type check fails if one of these goes.
export type { Cause, IntentId, Notification, Partitioned, Published, Rung, Topic, Transaction } from '@landq/platform-publish';
