import { createTable, type Migration } from '@landq/database';

/** Stores the config in force, where each request is meant to land, and the commits that force pushes removed. */
export const destinations: Migration = {
  version: 9,
  name: 'destinations',
  statements: [
    createTable(
      'configs',
      `version INT AUTO_INCREMENT PRIMARY KEY,
      text MEDIUMTEXT NOT NULL,
      source VARCHAR(500) NOT NULL,
      created_at BIGINT NOT NULL`,
    ),
    createTable('purged_commits', 'queue VARCHAR(64), sha CHAR(40), PRIMARY KEY (queue, sha)'),
    'ALTER TABLE requests ADD COLUMN destination TEXT',
    'ALTER TABLE queues ADD COLUMN destination TEXT',
  ],
};
