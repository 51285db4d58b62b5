import type { Migration } from '@landq/database';

/** Build lengths now come from the builds themselves, so the columns that held averages need no value. */
export const forecasts: Migration = {
  version: 10,
  name: 'forecasts',
  statements: [
    'ALTER TABLE batches ALTER estimate_sec SET DEFAULT 0',
    'ALTER TABLE scope_history ALTER mean_sec SET DEFAULT 0, ALTER timed SET DEFAULT 0',
    'ALTER TABLE batches ADD COLUMN redraws_scopes BOOLEAN NOT NULL DEFAULT FALSE',
    'ALTER TABLE moves ADD COLUMN on_green BOOLEAN NOT NULL DEFAULT FALSE',
    'ALTER TABLE queues ADD COLUMN replan_at BIGINT',
  ],
};
