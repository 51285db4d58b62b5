import { createTable } from '@landq/database';

export const ledgerTables = [
  createTable(
    'messages',
    `seq BIGINT AUTO_INCREMENT PRIMARY KEY,
     topic VARCHAR(40) NOT NULL,
     queue VARCHAR(64) NOT NULL,
     id VARCHAR(400) NOT NULL,
     payload MEDIUMTEXT NOT NULL,
     state VARCHAR(10) NOT NULL DEFAULT 'pending',
     attempts INT NOT NULL DEFAULT 0,
     failures INT NOT NULL DEFAULT 0,
     fault TEXT,
     created_at BIGINT NOT NULL,
     due_at BIGINT NOT NULL,
     ended_at BIGINT,
     UNIQUE KEY intent (topic, queue, id),
     KEY unended (ended_at, topic, queue),
     KEY by_queue (queue, seq)`,
  ),
  createTable(
    'dead_letters',
    `n BIGINT AUTO_INCREMENT PRIMARY KEY,
     queue VARCHAR(64) NOT NULL,
     topic VARCHAR(40) NOT NULL,
     id VARCHAR(400) NOT NULL,
     payload MEDIUMTEXT NOT NULL,
     error TEXT NOT NULL,
     entity VARCHAR(200),
     resolution TEXT,
     awaits_resume BOOLEAN NOT NULL DEFAULT FALSE,
     created_at BIGINT NOT NULL,
     redriven_at BIGINT,
     KEY by_queue (queue, n)`,
  ),
];

/** It is apart from `ledgerTables`, since a released migration holds those. */
export const deadLetterClosing =
  'ALTER TABLE dead_letters ADD COLUMN closed_at BIGINT, ADD COLUMN outcome TEXT, ADD KEY by_closing (queue, closed_at)';
