import { createTable, type Migration } from '@landq/database';

const QUEUE = 'queue VARCHAR(64) NOT NULL';

export const forge: Migration = {
  version: 2,
  name: 'forge',
  statements: [
    createTable(
      'forge_states',
      `${QUEUE} PRIMARY KEY,
       began_at BIGINT NOT NULL,
       read_up_to BIGINT NOT NULL,
       polled_at BIGINT NOT NULL DEFAULT 0,
       fault TEXT,
       owner CHAR(36),
       lease_until BIGINT NOT NULL DEFAULT 0`,
    ),
    createTable(
      'forge_commands',
      `${QUEUE}, id VARCHAR(40) NOT NULL, given_at BIGINT NOT NULL, PRIMARY KEY (queue, id)`,
    ),
    createTable(
      'request_pulls',
      `${QUEUE},
       pull INT NOT NULL,
       request INT NOT NULL,
       by_label BOOLEAN NOT NULL DEFAULT FALSE,
       settled_at BIGINT,
       kept_ref VARCHAR(200),
       PRIMARY KEY (queue, pull, request),
       KEY by_age (queue, settled_at)`,
    ),
    createTable(
      'pull_reports',
      `${QUEUE},
       pull INT NOT NULL,
       comment_id BIGINT,
       comment_hash CHAR(40),
       status_hash CHAR(40),
       expected_at BIGINT,
       reply TEXT,
       replied_at BIGINT,
       reply_due BOOLEAN NOT NULL DEFAULT FALSE,
       updated_at BIGINT NOT NULL,
       PRIMARY KEY (queue, pull),
       KEY by_due (queue, reply_due, updated_at)`,
    ),
  ],
};
