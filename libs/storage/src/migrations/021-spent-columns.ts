import type { Migration } from '@landq/database';

/** Drops what the migrations before it have copied. They could not be repeated if they dropped it themselves. */
export const spentColumns: Migration = {
  version: 21,
  name: 'spent-columns',
  statements: [
    'DROP TABLE IF EXISTS standstills',
    `ALTER TABLE queues
       DROP COLUMN paused,
       DROP COLUMN pause_reason,
       DROP COLUMN paused_by,
       DROP COLUMN paused_at,
       DROP COLUMN freezes,
       DROP COLUMN standstills`,
    'ALTER TABLE requests DROP KEY unindexed, DROP COLUMN indexed',
    'ALTER TABLE target_commits DROP KEY with_revert, DROP COLUMN revert, DROP COLUMN revert_on_remote',
  ],
};
