import type { Migration } from '@landq/database';

/** A build that was called passed although its command failed must not land anything, nor stand in for a later build. */
export const forgivenPasses: Migration = {
  version: 16,
  name: 'forgiven-passes',
  statements: [
    `UPDATE builds SET settings = 'forgiven', live = FALSE
       WHERE status = 'passed' AND detail IN ('its flaky tests passed when rerun', 'only quarantined tests failed')`,
  ],
};
