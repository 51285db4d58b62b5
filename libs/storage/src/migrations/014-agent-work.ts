import type { Migration } from '@landq/database';

/** Adds what an agent did in a turn, its permission requests, and the states of being stopped and deleted. */
export const agentWork: Migration = {
  version: 14,
  name: 'agent-work',
  statements: [
    `ALTER TABLE agents
       ADD COLUMN activity MEDIUMTEXT,
       ADD COLUMN permissions MEDIUMTEXT,
       ADD COLUMN earlier_questions TEXT,
       ADD COLUMN stopping VARCHAR(10),
       ADD COLUMN deleted BOOLEAN NOT NULL DEFAULT FALSE,
       ADD COLUMN has_held_message BOOLEAN NOT NULL DEFAULT FALSE,
       ADD COLUMN asked_by VARCHAR(255),
       ADD COLUMN active_at BIGINT`,
    `ALTER TABLE agent_rows
       ADD COLUMN activity MEDIUMTEXT,
       ADD COLUMN cut_short TEXT,
       ADD COLUMN unheard BOOLEAN NOT NULL DEFAULT FALSE`,
    `UPDATE agents SET active_at =
       (SELECT MAX(created_at) FROM agent_rows WHERE agent_rows.queue = agents.queue AND agent_rows.agent = agents.n)`,
  ],
};
