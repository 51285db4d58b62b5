import type { Sql, Tx } from '@landq/database';
import { type Generated, sql } from 'kysely';
import { query } from '../query';

declare module '../query' {
  interface Tables {
    /** The last numbers given to a queue's agents and to their events. */
    agentCounters: { queue: string; lastAgent: Generated<number>; lastEvent: Generated<number> };
  }
}

/** Locks the queue's counters until the transaction ends. It adds the row if there is none. */
export async function lockAgentCounters(tx: Tx, queue: string): Promise<void> {
  await query(tx).insertInto('agentCounters').values({ queue }).onDuplicateKeyUpdate({ queue }).execute();
}

/** Adds to a counter and returns its new value. The row stays locked until the transaction ends. */
export async function advanceAgentCounter(
  tx: Tx,
  queue: string,
  counter: 'lastAgent' | 'lastEvent',
  by: number,
): Promise<number> {
  const update = query(tx)
    .updateTable('agentCounters')
    // LAST_INSERT_ID puts the new value in the UPDATE's reply, which saves a read.
    .set(counter, sql<number>`LAST_INSERT_ID(${sql.ref(counter)} + ${by})`)
    .where('queue', '=', queue);
  return Number((await query(tx).executeQuery(update.compile())).insertId);
}

/** The number of each queue's latest agent event, or 0 if it has none. */
export async function lastAgentEvents(db: Sql, queues: string[]): Promise<Map<string, number>> {
  const last = new Map(queues.map((queue) => [queue, 0]));
  if (queues.length === 0) return last;
  const rows = await query(db)
    .selectFrom('agentCounters')
    .select(['queue', 'lastEvent'])
    .where('queue', 'in', queues)
    .execute();
  for (const { queue, lastEvent } of rows) last.set(queue, lastEvent);
  return last;
}
