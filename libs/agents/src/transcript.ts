import { agentId, isoTime, type RpcResults, type TranscriptRow } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { isTransient, messageOf } from '@landq/faults';
import {
  type AgentKey,
  countTranscriptRows,
  findTranscriptRow,
  insertTranscriptRows,
  listTranscriptRows,
  listTranscriptSizes,
  type StoredRow,
} from '@landq/storage';
import type { Inbox } from './inbox';

const PAGE_BYTES = 4 * 1024 * 1024;

/** MySQL refused the write and undid that statement alone, so the transaction may go on without it. */
export class RowRefused extends Error {}

export type NewRow = Pick<StoredRow, 'id' | 'role' | 'blocks' | 'metadata'>;

/** Stores all of them or none. */
export async function storeRows({ tx, agent, now }: Inbox, rows: NewRow[]): Promise<void> {
  const { queue, n, lastRow } = agent;
  await insertTranscriptRows(
    tx,
    rows.map((row, at) => ({ ...row, queue, agent: n, seq: lastRow + at + 1, createdAt: now })),
  ).catch((error: unknown) => {
    throw isTransient(error)
      ? error
      : new RowRefused(`The transcript could not be written: ${messageOf(error)}`);
  });
  agent.lastRow += rows.length;
}

export const findRow = ({ tx, agent }: Inbox, id: string): Promise<StoredRow | undefined> =>
  findTranscriptRow(tx, agent, id);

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
  db: Sql,
  agent: AgentKey,
  { limit = 50, nextToken }: { limit?: number; nextToken?: string },
): Promise<RpcResults['agent.getConversation']> {
  const before = nextToken === undefined ? Number.MAX_SAFE_INTEGER : Number(nextToken);
  const sizes = await listTranscriptSizes(db, agent, { before, limit: limit + 1 });
  let bytes = 0;
  const page = sizes.slice(0, limit).filter(({ size }, at) => (bytes += size) <= PAGE_BYTES || at === 0);
  const from = page.at(-1)?.seq ?? before;

  const rows = await listTranscriptRows(db, agent, from, before);
  return {
    agentId: agentId(agent.queue, agent.n),
    messages: rows.map(rowView),
    totalMessages: await countTranscriptRows(db, agent),
    nextToken: sizes.length > page.length ? String(from) : null,
  };
}
