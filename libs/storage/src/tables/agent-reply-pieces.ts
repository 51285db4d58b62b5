import { json, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { type Key, readAll } from '../query';
import { defineTable } from '../table';

/** A piece of what an open turn has streamed. It is stored so that any replica can end the turn and keep the text. */
const Columns = z.object({
  queue: z.string(),
  agent: z.number(),
  /** The length of the reply before it. */
  startsAt: z.number(),
  content: json(z.string()),
});

declare module '../query' {
  interface Tables {
    agentReplyPieces: TableOf<typeof Columns>;
  }
}

const table = defineTable('agentReplyPieces', Columns);

/** Stores a piece, and returns false if it was there already. The caller must hold the agent's lock. */
export async function addReplyPiece(
  db: Sql,
  { queue, n }: Key,
  startsAt: number,
  content: string,
): Promise<boolean> {
  if (await table.find(db, { queue, agent: n, startsAt })) return false;
  await table.insert(db, [{ queue, agent: n, startsAt, content }]);
  return true;
}

export async function readOpenReply(db: Sql, { queue, n }: Key): Promise<string> {
  const pieces = await readAll(Columns, table.select(db, { queue, agent: n }).orderBy('startsAt'));
  return pieces.map(({ content }) => content).join('');
}

export const deleteReplyPieces = (db: Sql, { queue, n }: Key): Promise<void> =>
  table.delete(db, { queue, agent: n });
