import { createTable, type Migration } from '@landq/database';

/** Keeps the pull requests that are to land whenever they are ready. */
export const autoLands: Migration = {
  version: 29,
  name: 'auto-lands',
  statements: [
    createTable(
      'auto_lands',
      `queue VARCHAR(64) NOT NULL, pull INT NOT NULL, is_on BOOLEAN NOT NULL, asked_by VARCHAR(255), priority INT,
       request INT, sha VARCHAR(64), handled TEXT, PRIMARY KEY (queue, pull)`,
    ),
  ],
};
