import type { Migration } from '@landq/database';

/** Gives each build one standing, counts the repeats of a run by their cause, and counts a batch's refused pushes. */
export const standings: Migration = {
  version: 22,
  name: 'standings',
  statements: [
    `ALTER TABLE builds
      ADD COLUMN standing VARCHAR(10) NOT NULL DEFAULT 'retired',
      ADD COLUMN repeats VARCHAR(100) NOT NULL DEFAULT '{}',
      ADD KEY by_standing (queue, standing, n)`,
    `UPDATE builds SET standing = IF(accused, 'accused', 'open') WHERE live OR ended_at IS NULL`,
    `UPDATE builds SET repeats = CONCAT('{"retry":', rerun, '}') WHERE rerun > 0`,
    `ALTER TABLE validations ADD COLUMN repeats VARCHAR(100) NOT NULL DEFAULT '{}'`,
    `UPDATE validations SET repeats = CONCAT('{"retry":', rerun, '}') WHERE rerun > 0`,
    'ALTER TABLE batches ADD COLUMN refusals VARCHAR(100)',
    // A failure in flight now needs a second try, which only a new plan starts.
    'UPDATE queues SET replan_at = 0 WHERE in_flight > 0',
  ],
};

/** It is a migration of its own, because the one above could not be repeated once these columns are gone. */
export const formerStandings: Migration = {
  version: 23,
  name: 'former-standings',
  statements: [
    `ALTER TABLE builds DROP KEY in_play,
      DROP COLUMN live, DROP COLUMN confirmed, DROP COLUMN accused, DROP COLUMN doubted, DROP COLUMN rerun`,
    'ALTER TABLE validations DROP COLUMN rerun',
    'ALTER TABLE tries DROP COLUMN reruns, DROP COLUMN no_verdicts',
    'ALTER TABLE queues DROP COLUMN no_verdicts',
  ],
};
