import { Enqueued, SendResult } from '@landq/contracts';
import { deleteInSteps, json, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { type Key, query } from '../query';
import { defineTable } from '../table';

/** Records that something was done for an agent, so that a repeat of the call returns the first result. */
const Columns = z.object({
  queue: z.string(),
  agent: z.number(),
  /** The idempotency key. */
  occasion: z.string(),
  result: json(z.union([SendResult, Enqueued])),
  createdAt: z.number(),
});
export type AgentReceiptRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    agentReceipts: TableOf<typeof Columns>;
  }
}

const table = defineTable('agentReceipts', Columns);

export const insertAgentReceipt = (db: Sql, receipt: AgentReceiptRow): Promise<void> =>
  table.insert(db, [receipt]);

export const findAgentReceipt = (
  db: Sql,
  { queue, n }: Key,
  occasion: string,
): Promise<AgentReceiptRow | undefined> => table.find(db, { queue, agent: n, occasion });

export const deleteOldAgentReceipts = (db: Sql, queue: string, before: number): Promise<void> =>
  deleteInSteps(
    query(db).deleteFrom('agentReceipts').where('queue', '=', queue).where('createdAt', '<', before),
  );
