import type { Migration } from '@landq/database';

/** MySQL, unlike MariaDB, sorts by these indexes only if they name `n`. Otherwise a page of History reads every row. */
export const endingOrder: Migration = {
  version: 36,
  name: 'ending order',
  statements: [
    `ALTER TABLE requests DROP KEY by_end, ADD KEY by_end (queue, ended_at, n),
       DROP KEY awaiting_owner, ADD KEY awaiting_owner (queue, awaits_owner, ended_at, n)`,
  ],
};
