import type { Migration } from '@landq/database';

/** Lets a token be for some queues only. */
export const tokenQueues: Migration = {
  version: 31,
  name: 'token-queues',
  statements: ['ALTER TABLE tokens ADD COLUMN queues TEXT'],
};
