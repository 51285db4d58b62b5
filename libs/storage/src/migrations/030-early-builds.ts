import type { Migration } from '@landq/database';

/** Lets a request find the tries of its commits, and lets a try belong to a held request or to an agent. */
export const earlyBuilds: Migration = {
  version: 30,
  name: 'early-builds',
  statements: [
    'ALTER TABLE tries ADD COLUMN shas_hash CHAR(40), ADD COLUMN request INT, ADD COLUMN agent_id VARCHAR(255)',
    'ALTER TABLE tries ADD INDEX by_shas (queue, shas_hash)',
  ],
};
