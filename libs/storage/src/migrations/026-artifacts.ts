import { createTable, type Migration } from '@landq/database';

/** Keeps the files that jobs leave. They are in MySQL, since workers share no disk. */
export const artifacts: Migration = {
  version: 26,
  name: 'artifacts',
  statements: [
    createTable(
      'job_artifacts',
      `queue VARCHAR(64) NOT NULL, n INT NOT NULL, file INT NOT NULL, path TEXT NOT NULL, size INT NOT NULL,
       PRIMARY KEY (queue, n, file)`,
    ),
    createTable(
      'artifact_chunks',
      `queue VARCHAR(64) NOT NULL, n INT NOT NULL, file INT NOT NULL, start INT NOT NULL, bytes MEDIUMBLOB NOT NULL,
       PRIMARY KEY (queue, n, file, start)`,
    ),
  ],
};
