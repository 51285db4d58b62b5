import { createTable, type Migration } from '@landq/database';

/** Stores what each run's test reports said, and the history of each test that has failed. */
export const tests: Migration = {
  version: 11,
  name: 'tests',
  statements: [
    createTable(
      'run_tests',
      `queue VARCHAR(64) NOT NULL,
       kind VARCHAR(10) NOT NULL,
       n INT NOT NULL,
       data MEDIUMTEXT NOT NULL,
       PRIMARY KEY (queue, kind, n)`,
    ),
    createTable(
      'tests',
      `queue VARCHAR(64) NOT NULL,
       id CHAR(16) NOT NULL,
       classname TEXT NOT NULL,
       name TEXT NOT NULL,
       runs INT NOT NULL,
       failures INT NOT NULL,
       flakes INT NOT NULL,
       clean_runs INT NOT NULL,
       failing BOOLEAN NOT NULL,
       exit_codes TEXT NOT NULL,
       ci_sec DOUBLE NOT NULL,
       wait_sec DOUBLE NOT NULL,
       message TEXT NOT NULL,
       history TEXT NOT NULL,
       quarantine TEXT,
       keep_from BIGINT NOT NULL,
       PRIMARY KEY (queue, id)`,
    ),
    'ALTER TABLE landings ADD COLUMN forgiven MEDIUMTEXT',
  ],
};
