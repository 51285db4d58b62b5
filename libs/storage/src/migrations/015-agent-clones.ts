import { createTable, type Migration } from '@landq/database';

/** Records each clone that an agent has had, so that a clone is deleted only with its agent. */
export const agentClones: Migration = {
  version: 15,
  name: 'agent-clones',
  statements: [
    createTable(
      'agent_clones',
      'queue VARCHAR(64), agent INT, folder VARCHAR(32), PRIMARY KEY (queue, agent, folder)',
    ),
    `INSERT IGNORE INTO agent_clones (queue, agent, folder)
       SELECT queue, n, CONCAT(n, '-', clone_id) FROM agents WHERE clone_id IS NOT NULL`,
  ],
};
