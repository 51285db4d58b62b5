import type { Migration } from '@landq/database';

/** Keeps what the forge has confirmed about a pull request's head, since it stops saying so once the target moves. */
export const confirmations: Migration = {
  version: 27,
  name: 'confirmations',
  statements: ['ALTER TABLE request_pulls ADD COLUMN confirmed TEXT'],
};
