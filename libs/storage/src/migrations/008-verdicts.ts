import type { Migration } from '@landq/database';

/** Records whether CI was seen to work after a failure, and whether builds are ending with no verdict. */
export const verdicts: Migration = {
  version: 8,
  name: 'verdicts',
  statements: [
    `ALTER TABLE builds
      ADD COLUMN confirmed BOOLEAN NOT NULL DEFAULT FALSE,
      ADD COLUMN accused BOOLEAN NOT NULL DEFAULT FALSE,
      ADD COLUMN doubted BOOLEAN NOT NULL DEFAULT FALSE`,
    `ALTER TABLE queues
      ADD COLUMN no_verdicts INT NOT NULL DEFAULT 0,
      ADD COLUMN no_verdict_note TEXT,
      ADD COLUMN passed_at BIGINT`,
  ],
};
