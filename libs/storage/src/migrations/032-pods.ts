import { createTable, type Migration } from '@landq/database';

/** Lets jobs run on Kubernetes. */
export const pods: Migration = {
  version: 32,
  name: 'pods',
  statements: [
    createTable(
      'pods',
      `queue VARCHAR(64) NOT NULL, n INT NOT NULL, token_hash CHAR(64) NOT NULL, namespace VARCHAR(63) NOT NULL,
       name VARCHAR(63) NOT NULL, assignment MEDIUMTEXT NOT NULL, patience_ms INT NOT NULL, heard_at BIGINT NOT NULL,
       claim TEXT, has_candidate BOOLEAN NOT NULL, outcome MEDIUMTEXT,
       PRIMARY KEY (queue, n), UNIQUE KEY by_token (token_hash)`,
    ),
  ],
};
