import { createTable, type Migration, type Sql } from '@landq/database';

const NOW = 'UNIX_TIMESTAMP() * 1000';
const field = (name: string): string => `JSON_UNQUOTE(JSON_EXTRACT(data, '$.${name}'))`;

/** The freezes and the standstills that had not ended were lists in their queue's row. */
async function copyLists(sql: Sql): Promise<void> {
  const now = Date.now();
  const queues = await sql.rows<Record<string, string | null>>(
    'SELECT name, freezes, standstills FROM queues',
  );
  for (const { name: queue, freezes, standstills } of queues) {
    for (const { id: n, reason, actor: owner, from, until, allowPriority } of JSON.parse(freezes ?? '[]')) {
      const times = { created_at: Math.min(from, now), starts_at: from > now ? from : null, ends_at: until };
      const freeze = { queue, kind: 'freeze', owner, reason, n, allow_priority: allowPriority, ...times };
      await sql.run('INSERT INTO holds SET ?', [freeze]);
    }
    // Each is kept as time that has passed. The next plan notes those that go on.
    for (const { cause: kind, since, allowPriority, scopes } of JSON.parse(standstills ?? '[]')) {
      const reach = { allow_priority: allowPriority, scopes: JSON.stringify(scopes) };
      const standstill = { queue, kind, owner: 'landq', ...reach, created_at: since, lifted_at: now };
      await sql.run('INSERT INTO holds SET ?', [standstill]);
    }
  }
}

/** Makes each pause, freeze and standstill a row with a kind and an owner. */
export const holds: Migration = {
  version: 19,
  name: 'holds',
  statements: [
    createTable(
      'holds',
      `id BIGINT AUTO_INCREMENT PRIMARY KEY,
       queue VARCHAR(64) NOT NULL,
       kind VARCHAR(20) NOT NULL,
       owner VARCHAR(255) NOT NULL,
       reason TEXT,
       n INT,
       allow_priority INT,
       scopes MEDIUMTEXT,
       created_at BIGINT NOT NULL,
       starts_at BIGINT,
       ends_at BIGINT,
       lifted_at BIGINT,
       KEY by_lift (queue, lifted_at)`,
    ),
    'DELETE FROM holds',
    `INSERT INTO holds (queue, kind, owner, allow_priority, scopes, created_at, lifted_at)
       SELECT queue, ${field('cause')}, 'landq', ${field('allowPriority')}, ${field('scopes')}, ${field('since')}, ended_at
       FROM standstills`,
    `INSERT INTO holds (queue, kind, owner, reason, created_at)
       SELECT name, 'pause', COALESCE(paused_by, 'unknown'), pause_reason, COALESCE(paused_at, ${NOW})
       FROM queues WHERE paused`,
    `UPDATE holds SET kind = 'dead-letter', owner = 'dlq'
       WHERE owner IN ('dlq', 'unknown') AND reason LIKE 'dead letter %'`,
    `UPDATE holds SET kind = 'red-head', owner = 'stovepipe'
       WHERE owner IN ('stovepipe', 'unknown') AND reason LIKE 'stovepipe found the target red at %'`,
  ],
  convert: copyLists,
};
