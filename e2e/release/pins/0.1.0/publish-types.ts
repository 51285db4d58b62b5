// The type check fails if one of these goes.
export type { Cause, IntentId, Partitioned, Published, Rung, Topic } from '@landq/platform-publish';
