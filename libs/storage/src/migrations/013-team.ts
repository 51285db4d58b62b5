import { createTable, type Migration } from '@landq/database';

/** Adds sign-ins, freezes, the activity list, the search index, and where each request's time went. */
export const team: Migration = {
  version: 13,
  name: 'team',
  statements: [
    createTable(
      'actions',
      `id BIGINT AUTO_INCREMENT PRIMARY KEY,
       queue VARCHAR(64) NOT NULL,
       kind VARCHAR(20) NOT NULL,
       actor VARCHAR(255) NOT NULL,
       summary TEXT NOT NULL,
       reason TEXT,
       request INT,
       created_at BIGINT NOT NULL,
       KEY by_queue (queue, id),
       KEY by_request (queue, request, created_at)`,
    ),
    createTable(
      'standstills',
      `id BIGINT AUTO_INCREMENT PRIMARY KEY,
       queue VARCHAR(64) NOT NULL,
       data MEDIUMTEXT NOT NULL,
       ended_at BIGINT NOT NULL,
       KEY by_end (queue, ended_at)`,
    ),
    createTable(
      'request_terms',
      `queue VARCHAR(64) NOT NULL,
       term VARCHAR(100) NOT NULL,
       ended_at BIGINT NOT NULL,
       request INT NOT NULL,
       PRIMARY KEY (queue, term, ended_at, request)`,
    ),
    createTable(
      'sign_ins',
      `id CHAR(64) PRIMARY KEY,
       name VARCHAR(255) NOT NULL,
       roles MEDIUMTEXT NOT NULL,
       sealed_grant MEDIUMTEXT NOT NULL,
       checked_at BIGINT NOT NULL,
       tried_at BIGINT NOT NULL,
       expires_at BIGINT NOT NULL`,
    ),
    `ALTER TABLE requests
       ADD COLUMN hold_needs_person BOOLEAN NOT NULL DEFAULT FALSE,
       ADD COLUMN authors TEXT,
       ADD COLUMN timing MEDIUMTEXT,
       ADD COLUMN retry INT,
       ADD COLUMN revert INT,
       ADD COLUMN revert_of INT,
       ADD COLUMN indexed BOOLEAN NOT NULL DEFAULT FALSE,
       ADD KEY unindexed (queue, indexed, ended_at)`,
    `ALTER TABLE queues
       ADD COLUMN paused_by VARCHAR(255),
       ADD COLUMN paused_at BIGINT,
       ADD COLUMN freezes MEDIUMTEXT,
       ADD COLUMN last_freeze INT NOT NULL DEFAULT 0,
       ADD COLUMN standstills MEDIUMTEXT`,
    'ALTER TABLE builds ADD KEY by_end (queue, ended_at)',
  ],
};
