import type { Migration, Sql } from '@landq/database';
import { deadLetterClosing } from '@landq/platform-consume';
import { indexRowsOf } from '../search-terms';
import { insertRequestTerms } from '../tables/request-terms';

const AT_A_TIME = 500;
const JSON_COLUMNS = ['changes', 'history', 'authors', 'scopes', 'ending'];

/** Adds the terms that search has gained. */
async function indexAgain(sql: Sql, queue: string): Promise<void> {
  for (let after = 0; ;) {
    const rows = await sql.rows<Record<string, unknown>>(
      `SELECT queue, n, status, agent_id AS agentId, revert_of AS revertOf, ended_at AS endedAt, ${JSON_COLUMNS.join()}
         FROM requests FORCE INDEX (PRIMARY) WHERE queue = ? AND n > ? AND ended_at IS NOT NULL ORDER BY n LIMIT ?`,
      [queue, after, AT_A_TIME],
    );
    if (rows.length === 0) return;
    for (const row of rows) for (const column of JSON_COLUMNS) row[column] = JSON.parse(String(row[column]));
    await insertRequestTerms(sql, (rows as Parameters<typeof indexRowsOf>[0][]).flatMap(indexRowsOf));
    after = Number(rows.at(-1)?.n);
  }
}

const hasNoLater = (column: string): string =>
  `NOT EXISTS (SELECT 1 FROM request_changes own JOIN request_changes later
     ON later.queue = own.queue AND later.${column} = own.${column} AND later.request > own.request
     WHERE own.queue = requests.queue AND own.request = requests.n)`;

/** Stores what came of actions, dead letters and rejections. */
export const outcomes: Migration = {
  version: 35,
  name: 'outcomes',
  statements: [
    "ALTER TABLE actions ADD COLUMN outcome VARCHAR(10) NOT NULL DEFAULT 'done', ADD COLUMN former_priority INT",
    `UPDATE actions SET former_priority = SUBSTRING_INDEX(SUBSTRING_INDEX(summary, ' ', -3), ' ', 1)
       WHERE kind = 'bump'`,
    `UPDATE actions a JOIN requests r ON r.queue = a.queue AND r.n = a.request
       SET a.outcome = 'too-late', a.summary = CONCAT('was too late to cancel ', r.queue, '/', r.n, ', which had landed')
       WHERE a.kind = 'cancel' AND r.status = 'landed'`,
    deadLetterClosing,
    'UPDATE dead_letters SET closed_at = redriven_at WHERE closed_at IS NULL',
    'ALTER TABLE tests ADD COLUMN rejections INT NOT NULL DEFAULT 0',
    'ALTER TABLE target_commits ADD KEY by_request (queue, request)',
    `ALTER TABLE requests ADD COLUMN awaits_owner BOOLEAN NOT NULL DEFAULT FALSE,
       ADD KEY awaiting_owner (queue, awaits_owner, ended_at)`,
    `UPDATE requests SET awaits_owner = TRUE
       WHERE status IN ('rejected', 'error') AND retry IS NULL AND undoes IS NULL
       AND ${hasNoLater('ref_hash')} AND ${hasNoLater('sha')}`,
  ],
  async convert(sql) {
    for (const { name } of await sql.rows<{ name: string }>('SELECT name FROM queues'))
      await indexAgain(sql, name);
  },
};
