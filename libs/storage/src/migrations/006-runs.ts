import type { Migration } from '@landq/database';

/** Gives validations the columns that every run has, so that any runner can run them. */
export const runs: Migration = {
  version: 6,
  name: 'runs',
  statements: [
    `ALTER TABLE validations
       ADD COLUMN settings CHAR(40),
       ADD COLUMN ref VARCHAR(200),
       ADD COLUMN ref_on_remote BOOLEAN NOT NULL DEFAULT FALSE,
       ADD COLUMN owner VARCHAR(100),
       ADD COLUMN started_at BIGINT,
       ADD KEY by_status (queue, status, n),
       ADD KEY with_ref (queue, ref_on_remote)`,
  ],
};
