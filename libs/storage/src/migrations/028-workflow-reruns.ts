import type { Migration } from '@landq/database';

/** Lets a repeated job rerun the failed jobs of a workflow, where it would otherwise start all of them again. */
export const workflowReruns: Migration = {
  version: 28,
  name: 'workflow-reruns',
  statements: ['ALTER TABLE jobs ADD COLUMN workflow_reruns TEXT'],
};
