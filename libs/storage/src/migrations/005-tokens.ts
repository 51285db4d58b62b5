import { createTable, type Migration } from '@landq/database';

export const tokens: Migration = {
  version: 5,
  name: 'tokens',
  statements: [
    createTable(
      'tokens',
      `name VARCHAR(64) PRIMARY KEY,
       hash CHAR(64) NOT NULL,
       role VARCHAR(10) NOT NULL,
       created_by VARCHAR(64) NOT NULL,
       created_at BIGINT NOT NULL,
       expires_at BIGINT,
       last_used_at BIGINT,
       UNIQUE KEY by_hash (hash)`,
    ),
    createTable(
      'sessions',
      `hash CHAR(64) PRIMARY KEY,
       token_hash CHAR(64) NOT NULL,
       signed_in BOOLEAN NOT NULL,
       expires_at BIGINT NOT NULL,
       KEY by_expiry (expires_at)`,
    ),
  ],
};
