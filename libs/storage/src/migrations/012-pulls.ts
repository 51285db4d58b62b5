import { createTable, type Migration } from '@landq/database';

/** Adds tries, and what the forge worker keeps about submitters, approvals, webhooks and the rate limit. */
export const pulls: Migration = {
  version: 12,
  name: 'pulls',
  statements: [
    createTable(
      'tries',
      `queue VARCHAR(64) NOT NULL,
       n INT NOT NULL,
       changes MEDIUMTEXT NOT NULL,
       actor VARCHAR(255) NOT NULL,
       pull INT,
       command VARCHAR(64),
       build INT,
       reruns INT NOT NULL DEFAULT 0,
       no_verdicts INT NOT NULL DEFAULT 0,
       result MEDIUMTEXT,
       answer_due BOOLEAN NOT NULL,
       created_at BIGINT NOT NULL,
       ended_at BIGINT,
       PRIMARY KEY (queue, n),
       KEY by_age (queue, ended_at),
       KEY by_due (queue, answer_due)`,
    ),
    'ALTER TABLE queues ADD COLUMN last_try INT NOT NULL DEFAULT 0',
    'ALTER TABLE builds ADD COLUMN try_n INT',
    `ALTER TABLE request_pulls
       ADD COLUMN submitter VARCHAR(255),
       ADD COLUMN kept_approvals TEXT,
       ADD COLUMN touched BOOLEAN NOT NULL DEFAULT FALSE`,
    'ALTER TABLE forge_states ADD COLUMN hooked_at BIGINT, ADD COLUMN calls_left INT',
  ],
};
