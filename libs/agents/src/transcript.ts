import { agentId, isoTime, type RpcResults, type TranscriptRow } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { isTransient, messageOf } from '@landq/faults';
import type { Inbox } from './inbox';
import { type AgentKey, agentRows, type StoredRow } from './tables';

const PAGE_BYTES = 4 * 1024 * 1024;

/** MySQL refused the write and undid that statement alone, so the transaction may go on without it. */
export class RowRefused extends Error {}

export type NewRow = Pick<StoredRow, 'id' | 'role' | 'blocks' | 'metadata'>;

/** Stores all of them or none. */
export async function storeRows({ tx, agent, now }: Inbox, rows: NewRow[]): Promise<void> {
  const { queue, n, lastRow } = agent;
  await agentRows
    .insert(
      tx,
      ...rows.map((row, at) => ({ ...row, queue, agent: n, seq: lastRow + at + 1, createdAt: now })),
    )
    .catch((error: unknown) => {
      throw isTransient(error)
        ? error
        : new RowRefused(`The transcript could not be written: ${messageOf(error)}`);
    });
  agent.lastRow += rows.length;
}

export async function findRow({ tx, agent }: Inbox, id: string): Promise<StoredRow | undefined> {
  const rows = await agentRows.select(tx, 'WHERE queue = ? AND agent = ? AND id = ?', [
    agent.queue,
    agent.n,
    id,
  ]);
  return rows[0];
}

const rowView = (row: StoredRow): TranscriptRow => ({
  id: row.id,
  agentId: agentId(row.queue, row.agent),
  seq: row.seq,
  role: row.role,
  contentBlocks: row.blocks,
  timestamp: isoTime(row.createdAt),
  metadata: row.metadata ?? undefined,
});

/** The newest rows before `nextToken`, oldest first. A page of very long rows is shorter than `limit`. */
export async function readConversation(
  sql: Sql,
  { queue, n }: AgentKey,
  { limit = 50, nextToken }: { limit?: number; nextToken?: string },
): Promise<RpcResults['agent.getConversation']> {
  const before = nextToken === undefined ? Number.MAX_SAFE_INTEGER : Number(nextToken);
  const sizes = await sql.rows<{ seq: number; size: number }>(
    `SELECT seq, LENGTH(blocks) + COALESCE(LENGTH(metadata), 0) AS size FROM agent_rows
     WHERE queue = ? AND agent = ? AND seq < ? ORDER BY seq DESC LIMIT ?`,
    [queue, n, before, limit + 1],
  );
  let bytes = 0;
  const page = sizes.slice(0, limit).filter(({ size }, at) => (bytes += size) <= PAGE_BYTES || at === 0);
  const from = page.at(-1)?.seq ?? before;

  const mine = 'WHERE queue = ? AND agent = ?';
  const rows = await agentRows.select(sql, `${mine} AND seq >= ? AND seq < ? ORDER BY seq`, [
    queue,
    n,
    from,
    before,
  ]);
  const [count] = await sql.rows<{ total: number }>(`SELECT COUNT(*) AS total FROM agent_rows ${mine}`, [
    queue,
    n,
  ]);
  return {
    agentId: agentId(queue, n),
    messages: rows.map(rowView),
    totalMessages: count?.total ?? 0,
    nextToken: sizes.length > page.length ? String(from) : null,
  };
}
