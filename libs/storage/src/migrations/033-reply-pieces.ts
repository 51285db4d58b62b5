import { createTable, type Migration } from '@landq/database';

/** Stores an open turn's reply as pieces, so that adding to it does not rewrite it. */
export const replyPieces: Migration = {
  version: 33,
  name: 'reply-pieces',
  statements: [
    createTable(
      'agent_reply_pieces',
      `queue VARCHAR(64) NOT NULL,
       agent INT NOT NULL,
       starts_at INT NOT NULL,
       content MEDIUMTEXT NOT NULL,
       PRIMARY KEY (queue, agent, starts_at)`,
    ),
    `REPLACE INTO agent_reply_pieces (queue, agent, starts_at, content)
       SELECT queue, n, 0, reply FROM agents WHERE reply <> '""'`,
  ],
};

/** It is a migration of its own, because the one above could not be repeated once this column is gone. */
export const formerReplies: Migration = {
  version: 34,
  name: 'former-replies',
  statements: ['ALTER TABLE agents DROP COLUMN reply'],
};
