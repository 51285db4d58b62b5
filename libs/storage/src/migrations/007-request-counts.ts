import type { Migration } from '@landq/database';

const countOf = (status: string): string =>
  `(SELECT COUNT(*) FROM requests WHERE requests.queue = queues.name AND status = '${status}')`;

/** Counts ended requests in the queue's row, so that metrics need not read every request. */
export const requestCounts: Migration = {
  version: 7,
  name: 'request-counts',
  statements: [
    `ALTER TABLE queues
       ADD COLUMN landed_count INT NOT NULL DEFAULT 0,
       ADD COLUMN rejected_count INT NOT NULL DEFAULT 0,
       ADD COLUMN cancelled_count INT NOT NULL DEFAULT 0,
       ADD COLUMN error_count INT NOT NULL DEFAULT 0`,
    `UPDATE queues SET
       landed_count = ${countOf('landed')},
       rejected_count = ${countOf('rejected')},
       cancelled_count = ${countOf('cancelled')},
       error_count = ${countOf('error')}`,
  ],
};
