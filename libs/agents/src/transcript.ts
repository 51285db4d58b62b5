import { agentId, isoTime, type RpcResults, type TranscriptRow } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { isTransient, messageOf } from '@landq/faults';
import {
  type AgentRow,
  countTranscriptRows,
  findTranscriptRow,
  insertTranscriptRows,
  listTranscriptRows,
  listTranscriptSizes,
  type StoredRow,
} from '@landq/storage';
import type { LockedAgent } from './locked-agent';

const PAGE_BYTES = 4 * 1024 * 1024;

/** MySQL refused to store transcript rows. It undid only that statement, so the transaction can continue. */
export class TranscriptWriteError extends Error {}

export type NewRow = Pick<StoredRow, 'id' | 'role' | 'blocks' | 'metadata'> &
  Partial<Pick<StoredRow, 'activity' | 'cutShort'>>;

/** Appends rows to the transcript. Either all of them are stored, or none. */
export async function storeRows({ tx, agent, now }: LockedAgent, rows: NewRow[]): Promise<void> {
  const { queue, n, lastRow } = agent;
  await insertTranscriptRows(
    tx,
    rows.map((row, at) => ({
      activity: null,
      cutShort: null,
      unheard: false,
      ...row,
      queue,
      agent: n,
      seq: lastRow + at + 1,
      createdAt: now,
    })),
  ).catch((error: unknown) => {
    throw isTransient(error)
      ? error
      : new TranscriptWriteError(`The transcript could not be written: ${messageOf(error)}`);
  });
  agent.lastRow += rows.length;
}

export const findRow = ({ tx, agent }: LockedAgent, id: string): Promise<StoredRow | undefined> =>
  findTranscriptRow(tx, agent, id);

const rowView = (row: StoredRow, { turn }: AgentRow): TranscriptRow => ({
  id: row.id,
  agentId: agentId(row.queue, row.agent),
  seq: row.seq,
  role: row.role,
  contentBlocks: row.blocks,
  timestamp: isoTime(row.createdAt),
  metadata: row.metadata ?? undefined,
  activity: row.activity ?? undefined,
  cutShort: row.cutShort ?? undefined,
  unheard:
    row.unheard ||
    (turn?.begun === false && turn.entries.some(({ rowId, requeued }) => rowId === row.id && !requeued)) ||
    undefined,
});

/**
 * Returns the newest rows before `nextToken`, oldest first. If the rows are very long, there are fewer than
 * `limit`.
 */
export async function readConversation(
  db: Sql,
  agent: AgentRow,
  { limit = 50, nextToken }: { limit?: number; nextToken?: string },
): Promise<RpcResults['agent.getConversation']> {
  const before = nextToken === undefined ? Number.MAX_SAFE_INTEGER : Number(nextToken);
  const sizes = await listTranscriptSizes(db, agent, { before, limit: limit + 1 });
  let bytes = 0;
  // The newest row is always included, however long it is.
  const page = sizes.slice(0, limit).filter(({ size }, index) => {
    bytes += size;
    return bytes <= PAGE_BYTES || index === 0;
  });
  const from = page.at(-1)?.seq ?? before;

  const rows = await listTranscriptRows(db, agent, from, before);
  return {
    agentId: agentId(agent.queue, agent.n),
    messages: rows.map((row) => rowView(row, agent)),
    totalMessages: await countTranscriptRows(db, agent),
    nextToken: sizes.length > page.length ? String(from) : null,
  };
}
